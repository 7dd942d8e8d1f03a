import type { JobsOptions } from 'bullmq';

/** Job options that trim the queue's finished jobs. */
export const JOB_RETENTION = { removeOnComplete: { count: 1000 }, removeOnFail: { count: 1000 } };

const TRIM_PROBABILITY = 0.01;

/**
 * Returns job options for a busy queue, where only a random sample of the jobs trim completed jobs.
 * On PostgreSQL a trim takes 4 ms, which is more than the rest of a job.
 */
export function sampleJobRetention(): JobsOptions {
  return Math.random() < TRIM_PROBABILITY
    ? { ...JOB_RETENTION }
    : { removeOnFail: JOB_RETENTION.removeOnFail };
}
