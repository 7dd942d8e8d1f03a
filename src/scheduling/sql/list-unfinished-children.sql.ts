import { SQL_IS_UNFINISHED } from '../../tasks/entities/task.entity.js';
import { CANCELABLE_TASK_COLUMNS, SQL_IS_ORPHANED } from './fragments.js';

const PAGE_SIZE = 2000;

/**
 * Lists one page of all unfinished child tasks, and whether each is an orphan.
 *
 * Parameters: $1 the id after which the page starts.
 */
export const LIST_UNFINISHED_CHILDREN = {
  name: 'find-orphans',
  text: `
    SELECT ${CANCELABLE_TASK_COLUMNS}, ${SQL_IS_ORPHANED} AS "isOrphaned",
      count(*) OVER () = ${PAGE_SIZE} AS "isFullPage"
    FROM (
      SELECT * FROM tasks WHERE id > $1 AND parent_id IS NOT NULL AND ${SQL_IS_UNFINISHED}
      ORDER BY id LIMIT ${PAGE_SIZE}
    ) child ORDER BY id`,
};
