import { SQL_ACQUIRE_LEASE, SQL_IS_DUE, SQL_IS_ISOLATED, sqlFinishClaim } from './fragments.js';

const SQL_HAS_CONCURRENCY_LIMIT =
  '(SELECT concurrency FROM agents WHERE slug = t.agent) IS NOT NULL';

/**
 * Leases due tasks. A task whose agent has a `concurrency` limit is marked as throttled instead.
 *
 * Parameters: $1 the task ids, $2 the lease in milliseconds, $3 the node, $4 the job of each task.
 */
export const CLAIM_TASKS = {
  name: 'claim-tasks',
  text: `
    WITH throttled AS (
      UPDATE tasks t SET queued_at = 'infinity' FROM unnest($1::uuid[]) AS request (id)
      WHERE t.id = request.id AND ${SQL_IS_DUE} AND NOT ${SQL_IS_ISOLATED}
        AND ${SQL_HAS_CONCURRENCY_LIMIT}
    ), updated AS (
      UPDATE tasks t SET ${SQL_ACQUIRE_LEASE} FROM unnest($1::uuid[], $4::text[]) AS request (id, job)
      WHERE t.id = request.id AND ${SQL_IS_DUE} AND NOT ${SQL_IS_ISOLATED}
        AND NOT ${SQL_HAS_CONCURRENCY_LIMIT}
      RETURNING t.*, job
    ), ${sqlFinishClaim('job')}`,
};
