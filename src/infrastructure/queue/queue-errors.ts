import { getErrorMessage } from '../../common/error-utils.js';
import { UnavailableError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { withTimeout } from '../../common/timeout.js';

const COMMAND_TIMEOUT_MS = 2000;
const MIN_LOG_INTERVAL_MS = 5000;

/**
 * Limits the duration of `command`, because BullMQ waits indefinitely for an unavailable queue.
 *
 * @throws UnavailableError if `command` fails or times out.
 */
export async function withQueueTimeout<T>(command: Promise<T>): Promise<T> {
  try {
    return await withTimeout(command, COMMAND_TIMEOUT_MS, () => {
      throw new Error(`no response within ${COMMAND_TIMEOUT_MS} ms`);
    });
  } catch (error) {
    throw new UnavailableError(
      'queue-unavailable',
      `The queue is unavailable (${getErrorMessage(error)}).`,
      error,
    );
  }
}

let lastLoggedAtMs = 0;

/** Throttled, because BullMQ reconnects automatically and reports every attempt on every queue. */
export function logQueueError(error: unknown): void {
  if (Date.now() - lastLoggedAtMs < MIN_LOG_INTERVAL_MS) return;
  lastLoggedAtMs = Date.now();
  logger.warn({ reason: getErrorMessage(error) }, 'The job queue reported an error');
}
