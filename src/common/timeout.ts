/** `setTimeout` fires at once for a longer delay. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Waits for `promise` for at most `timeoutMs`. The promise is not canceled.
 *
 * @param onTimeout Its return value, or its exception, is the outcome after a timeout.
 */
export async function withTimeout<T, Fallback>(
  promise: Promise<T>,
  timeoutMs: number,
  onTimeout: () => Fallback,
): Promise<T | Fallback> {
  const expiry = Promise.withResolvers<void>();
  const timer = setTimeout(expiry.resolve, timeoutMs);
  try {
    return await Promise.race([promise, expiry.promise.then(onTimeout)]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Calls `callback` at a time that may be any distance away.
 *
 * @param deadline Milliseconds since the Unix epoch.
 * @returns A function that cancels the call.
 */
export function setDeadline(callback: () => void, deadline: number): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const scheduleTimer = () => {
    const remainingMs = deadline - Date.now();
    timer =
      remainingMs > MAX_TIMER_MS
        ? setTimeout(scheduleTimer, MAX_TIMER_MS)
        : setTimeout(callback, Math.max(remainingMs, 0));
  };
  scheduleTimer();
  return () => clearTimeout(timer);
}
