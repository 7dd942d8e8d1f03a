import { getRetryDelayMs } from './webhook-retry.js';

const HOUR_MS = 3_600_000;
const WINDOW_MS = 24 * HOUR_MS;

/** Lists the delays of a webhook whose every delivery fails. */
function listAllDelays(): number[] {
  const delays: number[] = [];
  let failingMs = 0;
  for (;;) {
    const delayMs = getRetryDelayMs({ failures: delays.length, failingMs }, undefined, WINDOW_MS);
    if (delayMs === undefined) return delays;
    delays.push(delayMs);
    failingMs += delayMs;
  }
}

function getFirstDelayMs(retryAfter: string): number | undefined {
  return getRetryDelayMs({ failures: 0, failingMs: 0 }, retryAfter, WINDOW_MS);
}

describe('getRetryDelayMs', () => {
  test('doubles the delay from one second to one hour, plus up to 20%', () => {
    for (const [failures, delayMs] of listAllDelays().slice(0, -1).entries()) {
      const baseMs = Math.min(1000 * 2 ** failures, HOUR_MS);
      expect(delayMs).toBeGreaterThanOrEqual(baseMs);
      expect(delayMs).toBeLessThanOrEqual(baseMs * 1.2 + 1);
    }
  });

  test('adds jitter to delays at the maximum', () => {
    const maximumDelays = listAllDelays().slice(13, -1);
    expect(new Set(maximumDelays).size).toBeGreaterThan(1);
  });

  test('schedules the last attempt at the end of the window', () => {
    expect(listAllDelays().reduce((sum, delayMs) => sum + delayMs)).toBe(WINDOW_MS);
  });

  test('honors Retry-After in seconds', () => {
    expect(getFirstDelayMs('120')).toBe(120_000);
  });

  test('honors Retry-After as a date', () => {
    expect(getFirstDelayMs(new Date(Date.now() + 600_000).toUTCString())).toBeGreaterThan(500_000);
  });

  test('limits Retry-After to the window', () => {
    expect(getFirstDelayMs('99999999999999999999')).toBe(WINDOW_MS);
  });

  test('ignores an invalid Retry-After', () => {
    expect(getFirstDelayMs('soon')).toBeLessThanOrEqual(1200);
  });
});
