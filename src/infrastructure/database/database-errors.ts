import { QueryFailedError, QueryRunnerAlreadyReleasedError } from 'typeorm';
import { getErrorCode, getErrorMessage } from '../../common/error-utils.js';
import { UnavailableError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { isSocketError } from '../../common/network-errors.js';

/** Connection exception, insufficient resources, shutdown, and a primary that became read-only. */
const TRANSIENT_SQLSTATE = /^(08|53|57|25006)/;
/** The driver's errors for its timeouts and for lost connections have no `code`. */
const TRANSIENT_DRIVER_MESSAGE = /Connection terminated|timeout|not queryable|after calling end/;

const OUTAGE_LOG_INTERVAL_MS = 10_000;

/** By error code, so that a frequent cause does not hide another. */
const lastLoggedAtMs = new Map<string | undefined, number>();

/**
 * Returns a retryable `UnavailableError` for a database outage, and any other `error` unchanged.
 *
 * @param error Must have been thrown by `pg`, because other sources use the same codes and words.
 */
export function translateDriverError<T>(error: T): T | UnavailableError {
  return isOutage(error) ? createOutageError(error) : error;
}

/**
 * Like `translateDriverError`, for an error of any origin. It translates only TypeORM's wrappers of
 * a failed statement: `DatabaseService` and `OrmPool` translate the driver's other errors.
 */
export function translateDatabaseError(error: unknown): unknown {
  // TypeORM releases a transaction's query runner when its connection breaks between statements.
  const isDatabaseOutage =
    error instanceof QueryRunnerAlreadyReleasedError ||
    (error instanceof QueryFailedError && isOutage(error.driverError));
  return isDatabaseOutage ? createOutageError(error) : error;
}

/** Whether `driverError` means that the database is unavailable, not that it rejected a statement. */
function isOutage(driverError: unknown): boolean {
  const code = getErrorCode(driverError);
  if (!code) return TRANSIENT_DRIVER_MESSAGE.test(getErrorMessage(driverError));
  // Connecting fails with ENOENT while the Unix socket of a stopped server does not exist.
  return TRANSIENT_SQLSTATE.test(code) || code === 'ENOENT' || isSocketError(driverError);
}

function createOutageError(cause: unknown): UnavailableError {
  logOutage(cause);
  return new UnavailableError('database-unavailable', 'The database is unavailable.', cause);
}

/** Logs only the code and the message, because the error's other fields hold query parameters. */
function logOutage(cause: unknown): void {
  const code = getErrorCode(cause);
  const nowMs = performance.now();
  if (nowMs - (lastLoggedAtMs.get(code) ?? -Infinity) < OUTAGE_LOG_INTERVAL_MS) return;
  lastLoggedAtMs.set(code, nowMs);
  logger.warn({ code, reason: getErrorMessage(cause) }, 'The database is unavailable');
}
