import type { StatementExecutor } from '../../infrastructure/database/database.service.js';
import { State } from '../../protocol/states.js';
import type { NewTask } from '../new-task.js';
import { getInitialRequest } from '../task-event.js';
import { joinPayloadLines, sqlFromNow, sqlSplitLines } from './fragments.js';

// The event is inserted first, so that a conflict on its message key prevents the task's insert.
const CREATE_TASKS = {
  name: 'create-tasks',
  text: `
    WITH new_tasks AS (
      SELECT * FROM unnest(
        $1::uuid[], $2::text[], $3::uuid[], $4::text[], $5::text[], $6::boolean[], $7::boolean[],
        $8::boolean[], $9::integer[], $10::integer[], $11::uuid[], $12::timestamptz[],
        ${sqlSplitLines('$13')}, $15::uuid[], $16::text[]
      ) AS new_task (
        id, agent, revision_id, owner, context_id, context_issued, shown,
        leased, epoch, bytes, message_key, status_at, events, parent_id, call_name
      )
    ), inserted_events AS (
      INSERT INTO task_events (task_id, seq, epoch, outline, message_key, events)
      SELECT id, 1, epoch, true, message_key, events FROM new_tasks
      ON CONFLICT (message_key) WHERE message_key IS NOT NULL DO NOTHING
      RETURNING task_id
    )
    INSERT INTO tasks (
      id, agent, revision_id, owner, context_id, context_issued, shown, parent_id, call_name,
      state, status_at, seq, bytes, epoch, lease_until, queued_at
    )
    SELECT id, agent, revision_id, owner, context_id, context_issued, shown, parent_id, call_name,
      '${State.submitted}', status_at, 1, bytes, epoch,
      CASE WHEN leased THEN ${sqlFromNow('$14')} END, CASE WHEN NOT leased THEN now() END
    FROM new_tasks WHERE id = ANY (ARRAY(SELECT task_id FROM inserted_events))
    RETURNING id`,
};

/** @returns For each task, whether it was created. It is not if its `messageKey` already exists. */
export async function createTasks(
  executor: StatementExecutor,
  newTasks: NewTask[],
  leaseMs: number,
): Promise<boolean[]> {
  const rows = await executor.write<{ id: string }>(CREATE_TASKS, [
    newTasks.map(({ task }) => task.id),
    newTasks.map(({ task }) => task.agent),
    newTasks.map(({ task }) => task.revisionId),
    newTasks.map(({ task }) => task.owner),
    newTasks.map(({ task }) => task.contextId),
    newTasks.map(({ task }) => task.contextIdGenerated),
    newTasks.map(({ task }) => task.visibleToCaller),
    newTasks.map(({ leased }) => leased),
    newTasks.map(({ task }) => task.epoch),
    newTasks.map(({ task }) => task.bytes),
    newTasks.map(({ messageKey }) => messageKey),
    newTasks.map(({ statusAt }) => statusAt),
    joinPayloadLines(newTasks.map(({ events }) => events)),
    leaseMs,
    newTasks.map(({ task }) => getInitialRequest(task).parent?.taskId),
    newTasks.map(({ task }) => getInitialRequest(task).parent?.name),
  ]);
  const createdIds = new Set(rows.map((row) => row.id));
  return newTasks.map(({ task }) => createdIds.has(task.id));
}
