import type { DatabaseService } from '../../infrastructure/database/database.service.js';
import type { TaskScope } from '../stored-task.js';
import { sqlTaskEvents } from './fragments.js';

/** A task with fewer events is projected quickly enough, and never has a snapshot. */
export const MIN_SNAPSHOT_EVENTS = 256;
/** The events of a larger task are read separately, so that they do not delay the batch. */
const MAX_BATCHED_BYTES = 16 * 1024;

export type SnapshotRequest = [scope: TaskScope, taskId: string];

export interface SnapshotRow {
  /** The 1-based index of the request. */
  ordinal: number;
  contextId: string;
  /** The projected task as JSON, if it has a snapshot. */
  snapshot: string | null;
  /** Set if the task has no snapshot and is at most `MAX_BATCHED_BYTES`. */
  events: string | null;
}

const READ_SNAPSHOTS = {
  name: 'read-folded',
  text: `
    SELECT ordinal::integer, t.context_id AS "contextId", s.task AS snapshot,
      CASE WHEN s.task IS NULL AND t.bytes <= ${MAX_BATCHED_BYTES} THEN ${sqlTaskEvents()} END AS events
    FROM unnest($1::uuid[], $2::text[], $3::text[]) WITH ORDINALITY AS request (id, agent, owner, ordinal),
      LATERAL (SELECT * FROM tasks WHERE id = request.id OFFSET 0) t
      LEFT JOIN task_snapshots s ON t.seq >= ${MIN_SNAPSHOT_EVENTS} AND s.task_id = t.id
    WHERE t.agent = request.agent AND t.owner = request.owner`,
};

/** @returns A row for each request, or `undefined` if its scope has no such task. */
export async function readSnapshots(
  database: DatabaseService,
  requests: SnapshotRequest[],
): Promise<(SnapshotRow | undefined)[]> {
  const rows = await database.read<SnapshotRow>(READ_SNAPSHOTS, [
    requests.map(([, taskId]) => taskId),
    requests.map(([scope]) => scope.agent),
    requests.map(([scope]) => scope.owner),
  ]);
  const rowsByOrdinal = new Map(rows.map((row) => [row.ordinal, row]));
  return requests.map((_, index) => rowsByOrdinal.get(index + 1));
}
