import { SQL_ACQUIRE_LEASE, SQL_IS_DUE, sqlFinishClaim } from './fragments.js';

/**
 * Leases one due task for an isolated process. The task kept its concurrency permit while it was
 * queued, so the limit is not checked.
 *
 * Parameters: $1 the task id, $2 the lease in milliseconds, $3 the node, $4 the job.
 */
export const CLAIM_ISOLATED_TASK = {
  name: 'claim-apart',
  text: `
    WITH updated AS (
      UPDATE tasks SET ${SQL_ACQUIRE_LEASE} WHERE id = $1 AND ${SQL_IS_DUE} RETURNING *
    ), ${sqlFinishClaim('$4')}`,
};
