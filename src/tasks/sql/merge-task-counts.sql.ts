/**
 * Replaces each scope's rows in `task_counts` with their sum. It does nothing while another node
 * holds the advisory lock.
 */
export const MERGE_TASK_COUNTS = {
  name: 'merge-task-counts',
  text: `
    WITH deleted AS (
      DELETE FROM task_counts WHERE (agent, owner) IN (
        SELECT agent, owner FROM task_counts
        WHERE (SELECT pg_try_advisory_xact_lock(hashtext('task_counts')))
        GROUP BY agent, owner HAVING count(*) > 1)
      RETURNING *
    )
    INSERT INTO task_counts (agent, owner, change)
    SELECT agent, owner, sum(change) FROM deleted GROUP BY agent, owner`,
};
