export interface BackoffPolicy {
  /** The delay after the first failure. */
  initialMs: number;
  /** The upper bound, before jitter. */
  maxMs: number;
  /** The growth with each further failure. Default: 2. */
  factor?: number;
  /** The largest fraction of the delay that is added at random. Default: 0. */
  jitter?: number;
}

/**
 * Computes an exponential backoff.
 *
 * @param retryCount The number of retries so far: 0 for the delay before the first.
 * @returns The delay in milliseconds.
 */
export function getBackoffMs(policy: BackoffPolicy, retryCount: number): number {
  const { initialMs, maxMs, factor = 2, jitter = 0 } = policy;
  // The power can overflow to Infinity, and 0 times that is NaN.
  const delayMs = initialMs === 0 ? 0 : Math.min(initialMs * factor ** retryCount, maxMs);
  return addJitter(delayMs, jitter);
}

/** Lengthens a delay by up to `fraction`, so that clients do not all retry at the same moment. */
export function addJitter(delayMs: number, fraction: number): number {
  return delayMs * (1 + fraction * Math.random());
}

/**
 * Parses a `Retry-After` header, which holds seconds or a date.
 *
 * @returns The requested delay in milliseconds; 0 if the header is absent, invalid or in the past.
 */
export function parseRetryAfter(header = ''): number {
  const isSeconds = /^\d+(\.\d+)?$/.test(header);
  const delayMs = isSeconds ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return delayMs > 0 ? delayMs : 0;
}
