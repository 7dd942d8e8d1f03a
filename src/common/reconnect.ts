// The console bundles this module, so it must not import from Node.js.

const RECONNECT_DELAY_MS = 1000;
const MAX_ATTEMPTS = 30;

interface ReconnectOptions {
  isRetryable: (error: unknown) => boolean;
  /** Once it is aborted, no further attempt starts and the signal's reason is thrown. */
  signal?: AbortSignal;
}

/**
 * Whether a request to Baton failed in a way that a restart of the node would explain.
 *
 * @param status The HTTP status, or `undefined` after a network error.
 */
export function isConnectionFailure(status: number | undefined): boolean {
  return status === undefined || status >= 502;
}

/**
 * Calls `connect` until it succeeds, with a delay of one second after each retryable error.
 *
 * @param connect Calls `resetAttempts` when it receives data, so that the limit applies only to
 *   consecutive failures.
 * @throws The error of `connect` if it is not retryable, or if it is the 30th in a row.
 */
export async function runWithReconnect<T>(
  connect: (resetAttempts: () => void) => Promise<T>,
  { isRetryable, signal }: ReconnectOptions,
): Promise<T> {
  let failureCount = 0;
  const resetAttempts = () => {
    failureCount = 0;
  };
  while (true) {
    signal?.throwIfAborted();
    try {
      return await connect(resetAttempts);
    } catch (error) {
      failureCount++;
      if (!isRetryable(error) || failureCount >= MAX_ATTEMPTS) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
  }
}
