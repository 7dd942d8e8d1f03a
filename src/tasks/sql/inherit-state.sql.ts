import type { StatementExecutor } from '../../infrastructure/database/database.service.js';
import type { StepRecord } from '../step-record.js';
import type { StoredTask } from '../stored-task.js';
import type { ChunkEvent } from '../task-event.js';

/** What a retry starts with, as if an earlier run had committed it. */
export interface InheritedState {
  steps: StepRecord[];
  chunks: ChunkEvent[];
}

const INHERIT_STATE = {
  name: 'inherit-state',
  text: `
    WITH inserted_events AS (
      INSERT INTO task_events (task_id, seq, epoch, outline, events)
      SELECT $1, $2, 1, true, $4 WHERE $2::integer > 1
    ), inserted_steps AS (
      INSERT INTO task_steps (task_id, position, steps) VALUES ($1, $3, $5)
    )
    UPDATE tasks SET seq = $2, bytes = $3, epoch = 1 WHERE id = $1`,
};

/** Adds `state` to a queued task that `transaction` has just inserted, and updates `task` to match. */
export async function inheritState(
  transaction: StatementExecutor,
  task: StoredTask,
  { steps, chunks }: InheritedState,
): Promise<void> {
  if (steps.length === 0) return;
  const chunksJson = JSON.stringify(chunks);
  const stepsJson = JSON.stringify(steps);
  task.epoch = 1;
  task.seq += chunks.length;
  task.bytes += Buffer.byteLength(chunksJson) + Buffer.byteLength(stepsJson);
  task.events = task.events.concat(chunks);
  await transaction.write(INHERIT_STATE, [task.id, task.seq, task.bytes, chunksJson, stepsJson]);
}
