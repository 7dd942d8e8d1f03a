import { State } from '../../protocol/states.js';

const PAGE_SIZE = 200;

/** The task is unfinished or can be retried, so its children and its earlier try are needed. */
const sqlMayRunAgain = (taskId: string) =>
  `coalesce((SELECT state <> '${State.completed}' FROM tasks WHERE id = ${taskId}), false)`;

/**
 * Deletes the expired tasks in one page of ids, with all their rows. Ids are ordered by time, so
 * the primary key finds old tasks, and writes need not maintain another index.
 *
 * Parameters: $1 and $2 the exclusive bounds of the ids, $3 the cutoff for `status_at`, $4 the
 * terminal states. Returns the last id of the page, or no row if the page is empty.
 */
export const PRUNE_TASKS = {
  name: 'prune-tasks',
  text: `
    WITH page AS (
      SELECT id FROM tasks WHERE id > $1 AND id < $2 ORDER BY id LIMIT ${PAGE_SIZE}
    ), deleted_tasks AS (
      DELETE FROM tasks WHERE id = ANY (ARRAY(
        SELECT t.id FROM page JOIN tasks t USING (id)
        WHERE t.state = ANY ($4::text[]) AND t.status_at < $3
          AND coalesce(t.queued_at, t.lease_until) IS NULL
          AND NOT EXISTS (SELECT FROM webhooks WHERE task_id = t.id AND state = 'active')
          AND NOT ${sqlMayRunAgain('t.parent_id')} AND NOT ${sqlMayRunAgain('t.retried_as')}
        FOR UPDATE OF t SKIP LOCKED))
      RETURNING id
    ), deleted_events AS (
      DELETE FROM task_events WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks))
    ), deleted_steps AS (
      DELETE FROM task_steps WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks))
    ), deleted_handovers AS (
      DELETE FROM task_handovers WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks))
    ), deleted_snapshots AS (
      DELETE FROM task_snapshots WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks))
    ), deleted_usage AS (
      DELETE FROM task_usage WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks))
    ), deleted_webhooks AS (
      DELETE FROM webhooks WHERE task_id = ANY (ARRAY(SELECT id FROM deleted_tasks)) RETURNING id
    ), deleted_deliveries AS (
      DELETE FROM webhook_deliveries WHERE webhook_id = ANY (ARRAY(SELECT id FROM deleted_webhooks))
    )
    SELECT id FROM page ORDER BY id DESC LIMIT 1`,
};
