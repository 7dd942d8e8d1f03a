import type { PreparedStatement } from '../database/database.service.js';

/** A table whose rows have an `id` and an `epoch`, and the column with their lease's deadline. */
export interface LeaseTable {
  table: string;
  deadlineColumn: string;
}

/**
 * Returns SQL for whether the lease that ends at `deadline` was last extended over half a tick ago.
 * Both arguments are SQL. The result is NULL for a released lease.
 */
export const sqlIsRenewalDue = (deadline: string, leaseMs: string) =>
  `${deadline} < now() + ${leaseMs}::float8 * 5 / 6 * interval '1 millisecond'`;

/**
 * Returns a statement that extends leases. It selects those that are lost because their epoch has
 * changed, and those that it has not extended although their renewal is due.
 *
 * Parameters: $1 the ids, $2 their epochs, $3 the lease in milliseconds.
 *
 * @param onLock What to do about a locked row. Waiting can deadlock unless there is only one id.
 */
export const buildRenewStatement = (
  { table, deadlineColumn }: LeaseTable,
  onLock: 'skip' | 'wait',
): PreparedStatement => ({
  name: `renew-${table}-${onLock}`,
  // Unlike `now()`, `clock_timestamp()` is read after the wait. Adding a zero interval keeps the
  // planner on the primary key.
  text: `
    WITH leases AS (SELECT * FROM unnest($1::uuid[], $2::integer[]) AS lease (id, epoch)),
    renewed AS (
      UPDATE ${table} SET ${deadlineColumn} = clock_timestamp() + $3::float8 * interval '1 millisecond'
      WHERE ${deadlineColumn} + '0' IS NOT NULL AND id = ANY (ARRAY(
        SELECT t.id FROM leases JOIN ${table} t USING (id, epoch)
        FOR NO KEY UPDATE OF t ${onLock === 'skip' ? 'SKIP LOCKED' : ''}))
      RETURNING id
    )
    SELECT id, leases.epoch, t.epoch IS DISTINCT FROM leases.epoch AS "isLost"
    FROM leases LEFT JOIN ${table} t USING (id)
    WHERE t.epoch IS DISTINCT FROM leases.epoch
      OR (${sqlIsRenewalDue(`t.${deadlineColumn}`, '$3')} AND id NOT IN (SELECT id FROM renewed))`,
});
