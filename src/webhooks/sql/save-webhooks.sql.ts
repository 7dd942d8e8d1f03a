import { randomUUIDv7 } from 'node:crypto';
import type { StatementExecutor } from '../../infrastructure/database/database.service.js';
import { sqlFromNow } from '../../tasks/sql/fragments.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { getLastMessageEvent } from '../../tasks/task-event.js';
import type { WebhookEntity } from '../webhook.entity.js';

export interface NewWebhook extends Pick<
  WebhookEntity,
  'configId' | 'version' | 'origin' | 'target'
> {
  task: StoredTask;
}

// Replacing a config keeps its `seq`, clears its failures, and reactivates it if it is dead or gone.
const SAVE_WEBHOOKS = {
  name: 'save-webhooks',
  text: `
    INSERT INTO webhooks AS w (
      id, task_id, config_id, version, origin, target, first_seq, traceparent, seq, check_at
    )
    SELECT new.*, first_seq - 1, ${sqlFromNow('$8')}
    FROM unnest(
      $1::uuid[], $2::uuid[], $3::text[], $4::text[], $5::text[], $6::text[], $7::integer[], $10::text[]
    ) AS new (id, task_id, config_id, version, origin, target, first_seq, traceparent)
    WHERE (SELECT count(*) FROM webhooks WHERE task_id = new.task_id AND config_id <> new.config_id) < $9
    ON CONFLICT (task_id, config_id) DO UPDATE SET
      version = excluded.version, origin = excluded.origin, target = excluded.target,
      state = CASE WHEN w.state = 'done' THEN 'done' ELSE 'active' END,
      check_at = CASE WHEN w.state <> 'done' THEN excluded.check_at END,
      not_before = CASE WHEN w.failures > 0 THEN now() ELSE w.not_before END,
      epoch = w.epoch + (w.failures > 0)::integer, failures = 0, failing_since = NULL
    RETURNING task_id AS "taskId"`,
};

/**
 * Inserts or replaces webhooks.
 *
 * @param webhooks At most one for each task, because the statement cannot count its own rows.
 * @returns For each webhook, false if its task already has `maxPerTask` others.
 */
export async function saveWebhooks(
  executor: StatementExecutor,
  webhooks: NewWebhook[],
  leaseMs: number,
  maxPerTask: number,
): Promise<boolean[]> {
  const rows = await executor.write<{ taskId: string }>(SAVE_WEBHOOKS, [
    webhooks.map(() => randomUUIDv7()),
    webhooks.map(({ task }) => task.id),
    webhooks.map(({ configId }) => configId),
    webhooks.map(({ version }) => version),
    webhooks.map(({ origin }) => origin),
    webhooks.map(({ target }) => target),
    webhooks.map(({ task }) => task.seq),
    leaseMs,
    maxPerTask,
    webhooks.map(({ task }) => getLastMessageEvent(task).request.traceparent),
  ]);
  const savedTaskIds = new Set(rows.map((row) => row.taskId));
  return webhooks.map(({ task }) => savedTaskIds.has(task.id));
}
