import { execFileSync } from 'node:child_process';

export const DEFAULT_CONNECTIONS = 32;
const DEFAULT_ROUNDS = 3;
const DEFAULT_DURATION_MS = 1500;

export function getMedian(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/**
 * Runs each measurement once as a warm-up, then in alternating rounds, so that drift in the
 * machine's speed affects all of them.
 * @param measurements Async functions that each return a number.
 * @returns The median result of each.
 */
export async function measureAlternately(measurements, rounds = DEFAULT_ROUNDS) {
  for (const measure of measurements) await measure();
  const samples = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure());
  }
  return samples.map(getMedian);
}

/**
 * Keeps `connections` requests in flight for `durationMs`.
 * @param sendRequest Must throw if the response is incorrect.
 * @param options.drain Waits for background work. Its duration counts toward the throughput.
 */
export async function runLoad(
  sendRequest,
  { connections = DEFAULT_CONNECTIONS, durationMs = DEFAULT_DURATION_MS, drain } = {},
) {
  const latencies = [];
  const startTime = performance.now();
  async function runConnection() {
    while (performance.now() < startTime + durationMs)
      latencies.push(await measureDurationMs(sendRequest));
  }
  await Promise.all(Array.from({ length: connections }, runConnection));
  await drain?.();
  const requestsPerSecond = (latencies.length * 1000) / (performance.now() - startTime);
  return { requestsPerSecond, medianLatencyMs: getMedian(latencies) };
}

/** Measures the median latency of back-to-back requests on one connection. */
export async function measureLatencyMs(sendRequest, durationMs) {
  const { medianLatencyMs } = await runLoad(sendRequest, { connections: 1, durationMs });
  return medianLatencyMs;
}

export async function measureDurationMs(operation) {
  const startTime = performance.now();
  await operation();
  return performance.now() - startTime;
}

/** Calls `measure` `sampleCount` times in sequence, and returns the median result. */
export async function measureMedian(measure, sampleCount) {
  const samples = [];
  while (samples.length < sampleCount) samples.push(await measure());
  return getMedian(samples);
}

export function getResidentMemoryMb({ pid }) {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024;
}

/** Calls `operation` with each index below `count`, `DEFAULT_CONNECTIONS` at a time. */
export async function runConcurrently(count, operation) {
  let nextIndex = 0;
  async function runWorker() {
    while (nextIndex < count) await operation(nextIndex++);
  }
  await Promise.all(Array.from({ length: DEFAULT_CONNECTIONS }, runWorker));
}

function formatGoal(ratio, { minRatio, maxRatio }) {
  if (minRatio === undefined && maxRatio === undefined) return '';
  const [bound, isMet] =
    minRatio === undefined
      ? [`<= ${maxRatio}`, ratio <= maxRatio]
      : [`>= ${minRatio}`, ratio >= minRatio];
  return ` (goal ${bound}x: ${isMet ? 'met' : 'MISSED'})`;
}

/** Prints one line of the report. The optional goal for `ratio` is `minRatio` or `maxRatio`. */
export function printResult(name, { summary, ratio, ...goal }) {
  console.log(
    `${name.padEnd(64)}${summary.padEnd(48)}${ratio.toFixed(2)}x${formatGoal(ratio, goal)}`,
  );
}

/**
 * Prints the ratio of `subject`'s throughput to `reference`'s.
 * @param options.inMemoryPeer A third server whose throughput is printed for information.
 * @param options.sendRequest Receives the server, as does `drain`. See {@link runLoad}.
 */
export async function compareThroughput(
  name,
  { subject, reference, inMemoryPeer, sendRequest, drain, connections, rounds, minRatio },
) {
  async function measureThroughput(server) {
    const options = { connections, drain: () => drain?.(server) };
    return (await runLoad(() => sendRequest(server), options)).requestsPerSecond;
  }
  const servers = [subject, reference, inMemoryPeer].filter(Boolean);
  const [subjectRate, referenceRate, inMemoryRate] = await measureAlternately(
    servers.map((server) => () => measureThroughput(server)),
    rounds,
  );
  let summary = `${subjectRate.toFixed(0)} against ${referenceRate.toFixed(0)} per second`;
  if (inMemoryPeer) summary += `; in memory ${inMemoryRate.toFixed(0)}`;
  printResult(name, { summary, ratio: subjectRate / referenceRate, minRatio });
}

/**
 * Prints `subject`'s speedup over `reference` for one client.
 * @param options.operation Receives the server.
 * @param options.sampleCount How many times `operation` runs in each round.
 */
export async function compareDuration(
  name,
  { subject, reference, operation, sampleCount = 1, minRatio },
) {
  const [subjectMs, referenceMs] = await measureAlternately(
    [subject, reference].map(
      (server) => () =>
        measureMedian(() => measureDurationMs(() => operation(server)), sampleCount),
    ),
  );
  printResult(name, {
    summary: `${subjectMs.toFixed(1)} against ${referenceMs.toFixed(1)} ms`,
    ratio: referenceMs / subjectMs,
    minRatio,
  });
}
