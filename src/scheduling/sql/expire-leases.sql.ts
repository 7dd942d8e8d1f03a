import { PgChannel } from '../../infrastructure/database/pg-channel.js';
import { sqlFromNow } from '../../tasks/sql/fragments.js';
import { DISPATCHABLE_TASK_COLUMNS, RECOVERY_PAGE_SIZE, sqlInsertHandovers } from './fragments.js';

/**
 * Revokes one page of expired leases and marks their tasks as queued. No worker can renew while
 * PostgreSQL is down, so nothing expires during the first lease period after it starts.
 *
 * Parameters: $1 the lease in milliseconds.
 */
export const EXPIRE_LEASES = {
  name: 'expire-leases',
  text: `
    WITH updated AS (
      UPDATE tasks SET
        epoch = epoch + 1, attempts = attempts + 1, crashes = crashes + 1,
        lease_until = NULL, queued_at = now()
      WHERE pg_postmaster_start_time() < ${sqlFromNow('-$1')} AND id = ANY (ARRAY(
        SELECT id FROM tasks WHERE lease_until < now()
        LIMIT ${RECOVERY_PAGE_SIZE} FOR UPDATE SKIP LOCKED))
      RETURNING ${DISPATCHABLE_TASK_COLUMNS}
    ), ${sqlInsertHandovers("'crashed'")}
    SELECT *, pg_notify('${PgChannel.revoked}', id || ' ' || epoch) FROM updated`,
};
