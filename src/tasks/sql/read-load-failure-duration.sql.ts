/**
 * Measures for how long a task has been requeued only because its revision failed to load.
 *
 * Parameters: $1 the task id, $2 the time of its latest message.
 */
export const READ_LOAD_FAILURE_DURATION = {
  name: 'read-load-failure-duration',
  text: `
    SELECT coalesce(extract(epoch FROM now() - min(at)) * 1000, 0)::float8 AS "durationMs"
    FROM task_handovers
    WHERE task_id = $1 AND kind = 'load-failed' AND at >= $2 AND epoch > (
      SELECT coalesce(max(epoch), 0) FROM task_handovers
      WHERE task_id = $1 AND kind NOT IN ('claimed', 'load-failed'))`,
};
