import type { DatabaseService } from '../../infrastructure/database/database.service.js';
import { sqlFromNow } from '../../tasks/sql/fragments.js';
import type { ClaimedWebhook, DeliveryProgress } from '../claimed-webhook.js';

export type ProgressUpdate = [webhook: ClaimedWebhook, progress: DeliveryProgress];

// An active webhook keeps its indexed `check_at`, which makes this a cheap heap-only update; the
// sweep advances that column. Claims, renewals and sweeps never wait for a row while they hold
// another, so none of them can deadlock with this statement, which does.
const RECORD_DELIVERIES = {
  name: 'record-deliveries',
  text: `
    WITH updated AS (
      UPDATE webhooks w SET
        seq = progress.seq, state = progress.state, not_before = ${sqlFromNow('progress.delay_ms')},
        epoch = w.epoch + progress.releases_lease::integer,
        check_at = CASE WHEN progress.state = 'active' THEN w.check_at END,
        failures = CASE WHEN progress.error IS NOT NULL THEN w.failures + 1
          WHEN progress.seq = w.seq THEN w.failures ELSE 0 END,
        failing_since = CASE WHEN progress.error IS NOT NULL THEN coalesce(w.failing_since, now())
          WHEN progress.seq = w.seq THEN w.failing_since END
      FROM unnest(
        $1::uuid[], $2::integer[], $3::integer[], $4::text[], $5::integer[], $6::boolean[],
        $7::integer[], $8::integer[], $9::text[]
      ) AS progress (id, epoch, seq, state, delay_ms, releases_lease, attempted_seq, status, error)
      WHERE w.id = progress.id AND w.epoch = progress.epoch
      RETURNING progress.*, w.target
    ), inserted_deliveries AS (
      INSERT INTO webhook_deliveries (webhook_id, seq, status, error)
      SELECT id, attempted_seq, status, error FROM updated WHERE attempted_seq IS NOT NULL
    )
    SELECT id, epoch, target FROM updated`,
};

type UpdatedRow = Pick<ClaimedWebhook, 'id' | 'epoch' | 'target'>;

/** @returns For each update, the webhook's current `target`, or `undefined` if its lease is lost. */
export async function recordDeliveries(
  database: DatabaseService,
  updates: ProgressUpdate[],
  leaseMs: number,
): Promise<(string | undefined)[]> {
  const rows = await database.write<UpdatedRow>(RECORD_DELIVERIES, [
    updates.map(([webhook]) => webhook.id),
    updates.map(([webhook]) => webhook.epoch),
    updates.map(([, progress]) => progress.seq),
    updates.map(([, progress]) => progress.state ?? 'active'),
    updates.map(([, progress]) => progress.releaseDelayMs ?? leaseMs),
    updates.map(([, progress]) => progress.releaseDelayMs !== undefined),
    updates.map(([, progress]) => progress.attempt?.seq),
    updates.map(([, progress]) => progress.attempt?.status),
    updates.map(([, progress]) => progress.attempt?.error),
  ]);
  const targetsByLease = new Map(rows.map((row) => [`${row.id} ${row.epoch}`, row.target]));
  return updates.map(([{ id, epoch }]) => targetsByLease.get(`${id} ${epoch}`));
}
