/** A histogram is an array of counts. The upper bound of bucket `n` is √2 ** `n` milliseconds. */

export function addDuration(histogram: number[], durationMs: number): void {
  const bucket = Math.max(0, Math.ceil(2 * Math.log2(Math.max(durationMs, 1))));
  while (histogram.length <= bucket) histogram.push(0);
  histogram[bucket] = (histogram[bucket] ?? 0) + 1;
}

export function addHistogram(target: number[], source: number[]): void {
  source.forEach((count, bucket) => {
    target[bucket] = (target[bucket] ?? 0) + count;
  });
}

/**
 * Estimates a percentile to within about 20%.
 *
 * @param fraction From 0 to 1, such as 0.95 for the 95th percentile.
 * @returns Milliseconds, or `null` if the histogram is empty.
 */
export function getPercentile(histogram: number[], fraction: number): number | null {
  let remainingCount = fraction * histogram.reduce((sum, count) => sum + count, 0);
  for (const [bucket, count] of histogram.entries()) {
    if (!count) continue;
    remainingCount -= count;
    if (remainingCount <= 0) return Number((2 ** ((bucket - 0.5) / 2)).toPrecision(2));
  }
  return null;
}
