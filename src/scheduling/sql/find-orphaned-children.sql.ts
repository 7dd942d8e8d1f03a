import { SQL_IS_UNFINISHED } from '../../tasks/entities/task.entity.js';
import { CANCELABLE_TASK_COLUMNS, SQL_IS_ORPHANED } from './fragments.js';

/**
 * Finds a task's unfinished children, if that task has finished or was deleted.
 *
 * Parameters: $1 the parent's id.
 */
export const FIND_ORPHANED_CHILDREN = {
  name: 'find-orphans-of',
  text: `
    SELECT ${CANCELABLE_TASK_COLUMNS} FROM (SELECT * FROM tasks WHERE parent_id = $1 OFFSET 0) child
    WHERE ${SQL_IS_UNFINISHED} AND ${SQL_IS_ORPHANED}`,
};
