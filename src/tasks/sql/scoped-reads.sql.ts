/** The lookups of `TaskRepository`. In each, $1 and $2 are the agent and the owner of the scope. */
import { sqlTaskEvents, TASK_COLUMNS } from './fragments.js';

const SQL_IS_IN_SCOPE = 't.agent = $1 AND t.owner = $2';

/** `OFFSET 0` makes the planner apply `condition` first, instead of scanning the owner's tasks. */
const sqlTasksWhere = (condition: string) => `(SELECT * FROM tasks WHERE ${condition} OFFSET 0) t`;

/** Parameters: $3 the task ids, $4 whether to include rows that hold only artifact content. */
export const READ_TASKS = {
  name: 'read-tasks',
  text: `SELECT ${TASK_COLUMNS}, ${sqlTaskEvents('(e.outline OR $4)')} AS events
    FROM ${sqlTasksWhere('id = ANY ($3::uuid[])')} WHERE ${SQL_IS_IN_SCOPE}`,
};

/** Parameters: $3 the message key. */
export const FIND_TASK_BY_MESSAGE_KEY = {
  name: 'find-message',
  text: `SELECT t.id
    FROM ${sqlTasksWhere('id = (SELECT task_id FROM task_events WHERE message_key = $3)')}
    WHERE ${SQL_IS_IN_SCOPE}`,
};

/** Parameters: $3 the context id, $4 the id of the task that they precede, $5 the limit. */
export const FIND_PREVIOUS_TASKS = {
  name: 'find-earlier-tasks',
  text: `SELECT t.id, t.bytes FROM ${sqlTasksWhere('context_id = $3')}
    WHERE ${SQL_IS_IN_SCOPE} AND t.created_at < (SELECT created_at FROM tasks WHERE id = $4)
    ORDER BY t.created_at DESC LIMIT $5`,
};

/** Parameters: $3 the task ids. */
export const READ_TASK_SIZES = {
  name: 'read-sizes',
  text: `SELECT t.id, t.bytes FROM ${sqlTasksWhere('id = ANY ($3::uuid[])')}
    WHERE ${SQL_IS_IN_SCOPE} ORDER BY t.bytes`,
};

/** Parameters: $3 the task id. */
export const READ_TASK_STEPS = {
  name: 'read-steps-of',
  text: `SELECT s.steps FROM ${sqlTasksWhere('id = $3')} JOIN task_steps s ON s.task_id = t.id
    WHERE ${SQL_IS_IN_SCOPE} ORDER BY s.position`,
};

/** Parameters: $3 the context id. Returns a row if Baton generated that id. */
export const FIND_GENERATED_CONTEXT = {
  name: 'find-issued-context',
  text: `SELECT FROM ${sqlTasksWhere('context_id = $3 AND context_issued')}
    WHERE ${SQL_IS_IN_SCOPE} LIMIT 1`,
};
