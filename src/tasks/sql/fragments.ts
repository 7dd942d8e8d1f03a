/**
 * Packs JSON payloads into one parameter, a line each. Serialized JSON never contains a raw line
 * break. As a PostgreSQL array, they would be escaped and unescaped one character at a time.
 */
export function joinPayloadLines(payloads: string[]): string {
  return payloads.join('\n') + '\n';
}

/** Returns SQL for the array in a parameter that was built by `joinPayloadLines`. */
export const sqlSplitLines = (parameter: string) =>
  `trim_array(string_to_array(${parameter}::text, E'\\n'), 1)`;

/** Returns SQL for the database's current time plus `offsetMs`, which is an SQL expression. */
export const sqlFromNow = (offsetMs: string) =>
  `now() + ${offsetMs}::float8 * interval '1 millisecond'`;

/**
 * Returns SQL for the events of task `t`, as a JSON array of arrays for `parseEventRows`.
 *
 * @param condition Filters the rows of `task_events`, whose alias is `e`.
 */
export const sqlTaskEvents = (condition = 'true') => `(
  SELECT '[' || string_agg(e.events, ',' ORDER BY e.seq) || ']'
  FROM task_events e WHERE e.task_id = t.id AND ${condition})`;

/** The columns of task `t` that make a `TaskRow`, except for `events`. */
export const TASK_COLUMNS = `t.id, t.context_id AS "contextId", t.context_issued AS "contextIdGenerated",
  t.agent, t.owner, t.revision_id AS "revisionId", t.state, t.shown AS "visibleToCaller",
  t.seq, t.bytes, t.epoch, t.attempts`;
