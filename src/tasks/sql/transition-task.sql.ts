import type { StatementExecutor } from '../../infrastructure/database/database.service.js';
import { PgChannel } from '../../infrastructure/database/pg-channel.js';
import type { State } from '../../protocol/states.js';
import { sqlFromNow } from './fragments.js';

/** A state change from outside a run, such as a reply or a cancellation. It revokes any lease. */
export interface TaskTransition {
  taskId: string;
  /** The transition applies only if the task is in one of these states. */
  fromStates: State[];
  /** If set, the transition applies only if this is still the task's `seq`. */
  expectedSeq?: number;
  toState: State;
  /** The event's ISO 8601 timestamp. */
  statusAt: string;
  /** A JSON array of exactly one event. */
  events: string;
  messageKey?: string;
  /** Whether the task is then leased to this process, queued, or not scheduled at all. */
  next: 'lease' | 'queue' | 'none';
}

/** The task's columns after the transition. */
export interface TransitionResult {
  epoch: number;
  seq: number;
  bytes: number;
  hasWebhooks: boolean;
}

const TRANSITION_TASK = {
  name: 'intervene',
  text: `
    WITH updated AS (
      UPDATE tasks SET
        epoch = epoch + 1, seq = seq + 1, bytes = bytes + octet_length($6::text),
        state = $4, status_at = $5, shown = true, attempts = 0, crashes = 0, aside = NULL,
        lease_until = CASE WHEN $8::text = 'lease' THEN ${sqlFromNow('$9')} END,
        queued_at = CASE WHEN $8 = 'queue' THEN now() END
      WHERE id = $1 AND state = ANY ($2::text[]) AND seq = coalesce($3, seq)
      RETURNING id, epoch, seq, bytes
    ), inserted_events AS (
      INSERT INTO task_events (task_id, seq, epoch, outline, message_key, events)
      SELECT id, seq, epoch, true, $7, $6 FROM updated
    ), scheduled_webhooks AS (
      UPDATE webhooks SET check_at = now() WHERE id = ANY (ARRAY(
        SELECT id FROM webhooks WHERE task_id = (SELECT id FROM updated) AND state = 'active'
        FOR UPDATE SKIP LOCKED))
    )
    SELECT epoch, seq, bytes, EXISTS (SELECT FROM webhooks WHERE task_id = $1) AS "hasWebhooks",
      pg_notify('${PgChannel.events}', $10 || ' ' || id),
      pg_notify('${PgChannel.revoked}', id || ' ' || epoch)
    FROM updated`,
};

/**
 * @param processId Prefixes the notification, so that this process's event bus can ignore it.
 * @returns `undefined` if the task does not match `fromStates` or `expectedSeq`.
 */
export async function transitionTask(
  executor: StatementExecutor,
  transition: TaskTransition,
  leaseMs: number,
  processId: string,
): Promise<TransitionResult | undefined> {
  const [row] = await executor.write<TransitionResult>(TRANSITION_TASK, [
    transition.taskId,
    transition.fromStates,
    transition.expectedSeq,
    transition.toState,
    transition.statusAt,
    transition.events,
    transition.messageKey,
    transition.next,
    leaseMs,
    processId,
  ]);
  return row && { epoch: row.epoch, seq: row.seq, bytes: row.bytes, hasWebhooks: row.hasWebhooks };
}
