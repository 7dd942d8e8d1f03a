import { sqlFromNow } from '../../tasks/sql/fragments.js';
import { DISPATCHABLE_TASK_COLUMNS, RECOVERY_PAGE_SIZE } from './fragments.js';

/**
 * Returns one page of the tasks that have been queued for longer than a lease, and resets their
 * `queued_at` so that the next call returns others.
 *
 * Parameters: $1 the lease in milliseconds.
 */
export const FIND_OVERDUE_TASKS = {
  name: 'find-overdue',
  text: `
    UPDATE tasks SET queued_at = now()
    WHERE id = ANY (ARRAY(
      SELECT id FROM tasks WHERE queued_at < ${sqlFromNow('-$1')}
      ORDER BY queued_at LIMIT ${RECOVERY_PAGE_SIZE} FOR UPDATE SKIP LOCKED))
    RETURNING ${DISPATCHABLE_TASK_COLUMNS}`,
};
