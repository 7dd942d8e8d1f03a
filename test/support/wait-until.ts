import { setTimeout as sleep } from 'node:timers/promises';

const POLL_INTERVAL_MS = 15;

/**
 * Polls `condition`, which may be asynchronous.
 * @returns Its first truthy result.
 * @throws If `timeoutMs` elapses first, or if `condition` throws.
 */
export async function waitUntil(condition, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline)
      throw new Error(`Condition not met within timeoutMs (${timeoutMs} ms): ${condition}`);
    await sleep(POLL_INTERVAL_MS);
  }
}
