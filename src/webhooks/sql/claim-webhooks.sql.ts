import { sqlFromNow } from '../../tasks/sql/fragments.js';

/**
 * Leases the active webhooks that are due and have undelivered events, and returns a
 * `ClaimedWebhook` for each. A task that is not visible to its caller and has only one event is
 * skipped, because it may still end in a direct reply.
 *
 * Parameters: $1 the task ids, $2 the lease in milliseconds.
 */
export const CLAIM_WEBHOOKS = {
  name: 'claim-webhooks',
  text: `
    UPDATE webhooks w SET epoch = w.epoch + 1, not_before = ${sqlFromNow('$2')}
    FROM tasks t
    WHERE t.id = w.task_id AND w.id = ANY (ARRAY(
      SELECT id FROM webhooks
      WHERE task_id = ANY ($1::uuid[]) AND state = 'active' AND not_before <= now()
        AND seq < (SELECT seq FROM tasks WHERE id = task_id AND (shown OR seq > 1))
      FOR UPDATE SKIP LOCKED))
    RETURNING w.id, w.task_id AS "taskId", w.version, w.origin, w.target, w.first_seq AS "firstSeq",
      w.seq, w.epoch, w.failures, w.traceparent,
      coalesce(extract(epoch FROM now() - w.failing_since) * 1000, 0)::float8 AS "failingMs",
      t.agent, t.owner, t.context_id AS "contextId", t.state AS "taskState",
      t.shown AS "visibleToCaller", t.seq AS "headSeq"`,
};
