import type { DatabaseService } from '../../infrastructure/database/database.service.js';
import { PgChannel } from '../../infrastructure/database/pg-channel.js';
import { sqlIsRenewalDue } from '../../infrastructure/lifecycle/renew-leases.sql.js';
import type { StatusEvent } from '../task-event.js';
import { joinPayloadLines, sqlFromNow, sqlSplitLines } from './fragments.js';

/** What a run adds to its task in one commit. */
export interface OutputBatch {
  taskId: string;
  /** The epoch of the run's lease. */
  epoch: number;
  /** The task's `seq` after this commit. */
  seq: number;
  /** The task's `bytes` after this commit. */
  bytes: number;
  /** A JSON array of `TaskEvent`, or an empty string for none. */
  events: string;
  /** A JSON array of `StepRecord`, or an empty string for none. */
  steps: string;
  hasSummaryEvent: boolean;
  /** The last status in `events`, if there is one. */
  status?: Pick<StatusEvent, 'state' | 'at'>;
  /** Sets the task's `visibleToCaller`. */
  makesVisible: boolean;
  /** The run ends with this commit, and the task needs no worker until its next message. */
  releasesLease: boolean;
}

interface AppendResult {
  /** For each batch, whether it was committed. It is not if its run has lost the lease. */
  committed: boolean[];
  taskIdsWithWebhooks: string[];
}

/** A NOTIFY payload is limited to 8,000 bytes, and each task id takes 37. */
export const MAX_BATCHES_PER_APPEND = 200;

// A run is the only writer in its epoch and retries a write only unchanged, so the statement is
// idempotent: if its response was lost, the retry conflicts with its own rows and changes nothing.
// A run that streams keeps its row locked against `LeaseRenewer`, so it extends its own lease. It
// does so only when that is due, because changing the indexed `lease_until` prevents a HOT update.
const APPEND_OUTPUT = {
  name: 'append-output',
  text: `
    WITH updated AS (
      UPDATE tasks t SET
        seq = batch.seq, bytes = batch.bytes, shown = t.shown OR batch.makes_visible,
        state = coalesce(batch.state, t.state), status_at = coalesce(batch.status_at, t.status_at),
        lease_until = CASE WHEN batch.releases_lease THEN NULL
          WHEN ${sqlIsRenewalDue('t.lease_until', '$13')} THEN ${sqlFromNow('$13')}
          ELSE t.lease_until END
      FROM unnest(
        $1::uuid[], $2::integer[], $3::integer[], $4::integer[], $5::text[], $6::timestamptz[],
        $7::boolean[], $8::boolean[], $9::boolean[], ${sqlSplitLines('$10')}, ${sqlSplitLines('$11')}
      ) WITH ORDINALITY AS batch (
        id, epoch, seq, bytes, state, status_at,
        makes_visible, releases_lease, has_summary_event, events, steps, ordinal
      )
      WHERE t.id = batch.id AND t.epoch = batch.epoch AND t.bytes <= batch.bytes
      RETURNING batch.*
    ), inserted_events AS (
      INSERT INTO task_events (task_id, seq, epoch, outline, events)
      SELECT id, seq, epoch, has_summary_event, events FROM updated WHERE events <> ''
      ON CONFLICT (task_id, seq) DO NOTHING
    ), inserted_steps AS (
      INSERT INTO task_steps (task_id, position, steps)
      SELECT id, bytes, steps FROM updated WHERE steps <> ''
      ON CONFLICT DO NOTHING
    )
    SELECT array_agg(ordinal::integer) AS ordinals, pg_notify('${PgChannel.events}', $12),
      array_agg(id) FILTER (WHERE (SELECT true FROM webhooks WHERE task_id = updated.id LIMIT 1))
        AS "taskIdsWithWebhooks"
    FROM updated`,
};

interface AppendRow {
  /** The 1-based indexes of the committed batches. */
  ordinals: number[] | null;
  taskIdsWithWebhooks: string[] | null;
}

/** @param processId Prefixes the notification, so that this process's event bus can ignore it. */
export async function appendOutput(
  database: DatabaseService,
  batches: OutputBatch[],
  leaseMs: number,
  processId: string,
): Promise<AppendResult> {
  const taskIds = batches.map((batch) => batch.taskId);
  const [row] = await database.write<AppendRow>(APPEND_OUTPUT, [
    taskIds,
    batches.map((batch) => batch.epoch),
    batches.map((batch) => batch.seq),
    batches.map((batch) => batch.bytes),
    batches.map((batch) => batch.status?.state),
    batches.map((batch) => batch.status?.at),
    batches.map((batch) => batch.makesVisible),
    batches.map((batch) => batch.releasesLease),
    batches.map((batch) => batch.hasSummaryEvent),
    joinPayloadLines(batches.map((batch) => batch.events)),
    joinPayloadLines(batches.map((batch) => batch.steps)),
    `${processId} ${taskIds.join(' ')}`,
    leaseMs,
  ]);
  const ordinals = new Set(row?.ordinals);
  return {
    committed: batches.map((_, index) => ordinals.has(index + 1)),
    taskIdsWithWebhooks: row?.taskIdsWithWebhooks ?? [],
  };
}
