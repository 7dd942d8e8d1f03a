import { getBackoffMs, parseRetryAfter } from './backoff.js';

describe('getBackoffMs', () => {
  test('doubles the delay up to maxMs', () => {
    const delays = [0, 1, 2, 3].map((count) => getBackoffMs({ initialMs: 100, maxMs: 500 }, count));
    expect(delays).toEqual([100, 200, 400, 500]);
  });

  test('returns 0 for an initial delay of 0 after any number of retries', () => {
    expect(getBackoffMs({ initialMs: 0, maxMs: 500 }, 2000)).toBe(0);
  });

  test('adds at most the jitter fraction', () => {
    const policy = { initialMs: 100, maxMs: 100, jitter: 0.25 };
    const delays = Array.from({ length: 100 }, () => getBackoffMs(policy, 0));
    expect(delays.filter((delayMs) => delayMs < 100 || delayMs > 125)).toEqual([]);
    expect(new Set(delays).size).toBeGreaterThan(1);
  });
});

describe('parseRetryAfter', () => {
  test.each([
    ['120', 120_000],
    ['1.5', 1500],
    ['soon', 0],
    [undefined, 0],
    ['Thu, 01 Jan 1970 00:00:00 GMT', 0],
  ])('parses %j as %d ms', (header, expected) => {
    expect(parseRetryAfter(header)).toBe(expected);
  });

  test('parses a date as the time until then', () => {
    const delayMs = parseRetryAfter(new Date(Date.now() + 600_000).toUTCString());
    expect(delayMs).toBeGreaterThan(500_000);
    expect(delayMs).toBeLessThanOrEqual(600_000);
  });
});
