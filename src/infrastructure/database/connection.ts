import pg from 'pg';
import { getErrorMessage } from '../../common/error-utils.js';
import { logger } from '../../common/logger.js';

/** Makes commits durable even if the server's default is `synchronous_commit = off`. */
const DURABLE_COMMIT_SQL = `SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off';`;

/** Sets timeouts, so that an unresponsive database causes errors instead of blocking callers. */
export function buildConnectionOptions(connectionString: string): pg.PoolConfig {
  return {
    connectionString,
    application_name: 'baton',
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 5000,
    query_timeout: 30_000,
  };
}

/**
 * Builds the options of a pool whose commits are durable.
 *
 * @param sessionSql Runs on each new connection, and may override `synchronous_commit`.
 */
export function buildPoolOptions(
  connectionString: string,
  maxConnections: number,
  sessionSql = '',
): pg.PoolConfig {
  return {
    ...buildConnectionOptions(connectionString),
    max: maxConnections,
    idleTimeoutMillis: 60_000,
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- pg awaits it, but types it void
    onConnect: async (client) => {
      // A checked-out connection that breaks rejects its query. It also emits `error`, which would
      // be an uncaught exception without a listener.
      client.on('error', () => {});
      await client.query(DURABLE_COMMIT_SQL + sessionSql);
    },
  };
}

export function createPool(
  connectionString: string,
  maxConnections: number,
  sessionSql?: string,
): pg.Pool {
  const options = buildPoolOptions(connectionString, maxConnections, sessionSql);
  return new pg.Pool(options).on('error', logLostConnection);
}

export function logLostConnection(error: unknown): void {
  logger.debug({ reason: getErrorMessage(error) }, 'Lost an idle database connection');
}

/** Releases the locks of a node that stalls in a transaction, so that it cannot block the others. */
export const IDLE_TRANSACTION_TIMEOUT_SQL = "SET idle_in_transaction_session_timeout = '10s';";
