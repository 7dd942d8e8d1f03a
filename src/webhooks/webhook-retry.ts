import { type BackoffPolicy, getBackoffMs, parseRetryAfter } from '../common/backoff.js';
import type { ClaimedWebhook } from './claimed-webhook.js';

const RETRY_BACKOFF: BackoffPolicy = { initialMs: 1000, maxMs: 3_600_000, jitter: 0.2 };

/**
 * Computes the delay after a failed delivery. The last attempt is at the end of the window.
 *
 * @param webhook Its values from before this failure.
 * @param retryAfter The response's `Retry-After` header, which can only lengthen the delay.
 * @returns `undefined` if deliveries have been failing for `windowMs`.
 */
export function getRetryDelayMs(
  webhook: Pick<ClaimedWebhook, 'failures' | 'failingMs'>,
  retryAfter: string | undefined,
  windowMs: number,
): number | undefined {
  const remainingMs = windowMs - webhook.failingMs;
  if (remainingMs <= 0) return undefined;
  const backoffMs = getBackoffMs(RETRY_BACKOFF, webhook.failures);
  const delayMs = Math.max(backoffMs, parseRetryAfter(retryAfter));
  return Math.ceil(Math.min(delayMs, remainingMs));
}
