import { LEASE_MS } from './fault-injectors.js';

/** A commit leaves a run at least 5/6 of its lease, whatever the faults and the machine's load. */
const MIN_SILENCE_MS = 0.8 * LEASE_MS;

/** Makes the database record the time of each commit, which `loadCrashes` needs. */
export const recordCommitTimes = (cluster) =>
  cluster.runSql('ALTER TABLE task_events ADD committed_at timestamptz DEFAULT now()');

/** Loads each expiry of a lease, with the time at which its run last claimed or committed. */
export function loadCrashes(cluster) {
  return cluster.runSql(`
    SELECT task_id AS "taskId", at AS "expiredAt", greatest(
      (SELECT max(committed_at) FROM task_events WHERE task_id = h.task_id AND epoch = h.epoch - 1),
      (SELECT at FROM task_handovers WHERE task_id = h.task_id AND epoch = h.epoch - 1)
    ) AS "lastActiveAt"
    FROM task_handovers h WHERE kind = 'crashed'`);
}

/** Returns the periods that `stall-monitor.js` has reported, as `{ startedAt, endedAt }`. */
export function listStalls(cluster) {
  return cluster.nodes
    .flatMap((node) => [...node.output.matchAll(/stalled from (\d+) to (\d+)\n/g)])
    .map(([, startedAt, endedAt]) => ({ startedAt: Number(startedAt), endedAt: Number(endedAt) }));
}

/**
 * A crash has a cause only if its run went silent, and a disruption overlaps that silence.
 * @param disruptions The `{ startedAt, endedAt }` of each injected fault and each measured stall.
 * @returns A description of each crash without a cause.
 */
export function findUncausedCrashes(crashes, disruptions) {
  return crashes.flatMap(({ taskId, lastActiveAt, expiredAt }) => {
    const silenceMs = expiredAt - lastActiveAt;
    if (silenceMs < MIN_SILENCE_MS)
      return [`${taskId}: the lease expired ${silenceMs} ms after the run's last commit`];
    const hasCause = disruptions.some(
      ({ startedAt, endedAt }) => startedAt <= expiredAt && endedAt >= lastActiveAt,
    );
    return hasCause ? [] : [`${taskId}: the lease expired without a fault or a stall`];
  });
}
