import { SQL_ACQUIRE_LEASE, SQL_IS_THROTTLED, sqlFinishClaim } from './fragments.js';

/**
 * Leases an agent's oldest throttled task if a permit is available. The database function
 * `free_places` counts the available permits under a lock, and returns NULL if there is no limit.
 *
 * Parameters: $1 the agent, $2 the lease in milliseconds, $3 the node, $4 the job.
 */
export const CLAIM_THROTTLED_TASK = {
  name: 'admit-task',
  text: `
    WITH updated AS (
      UPDATE tasks SET ${SQL_ACQUIRE_LEASE} WHERE id = (
        SELECT id FROM tasks
        WHERE agent = $1 AND ${SQL_IS_THROTTLED} AND (SELECT coalesce(free_places($1), 1)) > 0
        ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING *
    ), ${sqlFinishClaim('$4')}`,
};
