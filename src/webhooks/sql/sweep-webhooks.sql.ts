import { sqlFromNow } from '../../tasks/sql/fragments.js';

export const SWEEP_PAGE_SIZE = 1000;

/** A suspended task's next event is a reply or a cancellation, and both reset `check_at`. */
const SQL_SUSPENDED_CHECK_INTERVAL = "interval '5 minutes'";

/**
 * Schedules the next check for one page of the webhooks whose `check_at` has passed. A webhook is
 * overdue if it has undelivered events and is neither leased nor in a backoff.
 *
 * Parameters: $1 the lease in milliseconds.
 */
export const SWEEP_WEBHOOKS = {
  name: 'sweep-webhooks',
  text: `
    UPDATE webhooks w SET check_at = CASE
      WHEN w.not_before > now() THEN w.not_before
      WHEN w.seq < t.seq OR coalesce(t.lease_until, t.queued_at) IS NOT NULL THEN ${sqlFromNow('$1')}
      ELSE now() + ${SQL_SUSPENDED_CHECK_INTERVAL} END
    FROM tasks t
    WHERE t.id = w.task_id AND w.id = ANY (ARRAY(
      SELECT id FROM webhooks WHERE check_at <= now() LIMIT ${SWEEP_PAGE_SIZE} FOR UPDATE SKIP LOCKED))
    RETURNING t.id AS "taskId", w.not_before <= now() AND w.seq < t.seq AS "isOverdue"`,
};
