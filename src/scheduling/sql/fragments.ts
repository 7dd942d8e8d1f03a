/** Fragments of the scheduling statements. All times come from the database's clock. */
import { SQL_IS_UNFINISHED } from '../../tasks/entities/task.entity.js';
import { sqlFromNow, sqlTaskEvents, TASK_COLUMNS } from '../../tasks/sql/fragments.js';

/** The most tasks that one recovery statement updates. */
export const RECOVERY_PAGE_SIZE = 500;

/** Two workers have crashed during the current turn, so the task runs in its own process. */
export const SQL_IS_ISOLATED = 'crashes >= 2';

/** The task waits for a concurrency permit instead of a job. */
export const SQL_IS_THROTTLED = "queued_at = 'infinity'";

/**
 * The task is queued, and its delay has passed. Adding a zero interval keeps the planner on the
 * primary key, instead of the partial index of all queued tasks. `now()` could be earlier than a
 * `queued_at` that recovery has reset while the statement waited for the row.
 */
export const SQL_IS_DUE = `(queued_at + '0' <= clock_timestamp() OR queued_at + '0' = 'infinity')`;

/** The parent of the task aliased `child` has finished or was deleted. */
export const SQL_IS_ORPHANED = `NOT coalesce(
  (SELECT ${SQL_IS_UNFINISHED} FROM tasks WHERE id = child.parent_id), false)`;

export const DISPATCHABLE_TASK_COLUMNS = `id, epoch, agent, ${SQL_IS_ISOLATED} AS "isIsolated"`;

export const CANCELABLE_TASK_COLUMNS = 'id, agent, revision_id AS "revisionId"';

/** The assignments of a claim. $2 is the lease's duration in milliseconds. */
export const SQL_ACQUIRE_LEASE = `epoch = epoch + 1, queued_at = NULL, aside = NULL,
  lease_until = ${sqlFromNow('$2')}`;

/** Returns a CTE that records a handover for each row of the CTE `updated`. Arguments are SQL. */
export const sqlInsertHandovers = (
  kind: string,
  { node = 'NULL', job = 'NULL', reason = 'NULL' } = {},
) => `inserted_handovers AS (
  INSERT INTO task_handovers (task_id, epoch, kind, node, job, reason)
  SELECT id, epoch, ${kind}, ${node}, ${job}, ${reason} FROM updated)`;

/**
 * Returns the end of a claim statement, which records the handovers and selects a `TaskRow` for
 * each row of the CTE `updated`. $3 is the node's name.
 *
 * @param job SQL for the reference to the claiming job.
 */
export const sqlFinishClaim = (
  job: string,
) => `${sqlInsertHandovers("'claimed'", { node: '$3', job })}
  SELECT ${TASK_COLUMNS}, ${sqlTaskEvents()} AS events FROM updated t`;
