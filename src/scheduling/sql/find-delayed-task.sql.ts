import { sqlMillisecondsUntil } from '../../infrastructure/database/sql-time.js';
import { DISPATCHABLE_TASK_COLUMNS, SQL_IS_DUE } from './fragments.js';

/**
 * Returns a queued task with the rest of its delay, unless it is due.
 *
 * Parameters: $1 the task id.
 */
export const FIND_DELAYED_TASK = {
  name: 'find-delayed-task',
  text: `
    SELECT ${DISPATCHABLE_TASK_COLUMNS}, ${sqlMillisecondsUntil('queued_at')} AS "delayMs"
    FROM tasks WHERE id = $1 AND NOT ${SQL_IS_DUE}`,
};
