import type { Revision } from '../agents/revision.js';
import type { StoredTask } from '../tasks/stored-task.js';

/** Acquires the lease on a task. Resolves to `undefined` if there is no task to run. */
export type TaskClaim = () => Promise<StoredTask | undefined>;

/** Runs a task in the process that accepted it, without a job. */
export interface InlineExecutor {
  /** Acquires a worker slot for one call of `run`. Returns false if none is free. */
  tryAcquireSlot(): boolean;
  /** Uses the acquired slot to run the claimed task. Resolves when the run has been finalized. */
  run(claim: TaskClaim, revision: Revision): Promise<void>;
}
