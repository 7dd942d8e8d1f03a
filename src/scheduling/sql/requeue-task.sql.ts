import { sqlFromNow } from '../../tasks/sql/fragments.js';
import { DISPATCHABLE_TASK_COLUMNS, sqlInsertHandovers } from './fragments.js';

/**
 * Releases a lease and marks the task as queued.
 *
 * Parameters: $1 the task id, $2 its epoch, $3 the increment of `attempts`, $4 the delay in
 * milliseconds, $5 whether to reset `crashes`, and $6 to $8 the handover's kind, node and reason.
 */
export const REQUEUE_TASK = {
  name: 'requeue-task',
  text: `
    WITH updated AS (
      UPDATE tasks SET
        epoch = epoch + 1, attempts = attempts + $3, lease_until = NULL, queued_at = ${sqlFromNow('$4')},
        crashes = CASE WHEN $5::boolean THEN 0 ELSE crashes END
      WHERE id = $1 AND epoch = $2 RETURNING ${DISPATCHABLE_TASK_COLUMNS}
    ), ${sqlInsertHandovers('$6', { node: '$7', reason: '$8' })}
    SELECT * FROM updated`,
};
