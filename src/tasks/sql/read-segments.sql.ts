import { parseJson } from '../../common/json.js';
import type { DatabaseService } from '../../infrastructure/database/database.service.js';
import type { LogSegment, TaskEvent } from '../task-event.js';

export interface LogCursor {
  taskId: string;
  /** The sequence number of the last event that the reader has. */
  afterSeq: number;
}

/** The next page of a task's event log. */
export interface SegmentPage {
  /** The first segment may begin with events that the reader already has. */
  segments: LogSegment[];
  /** The sequence number of the task's latest event, or 0 if the page is empty. */
  headSeq: number;
}

/** A page ends with the segment that reaches this size. */
const MAX_PAGE_BYTES = 256 * 1024;
const MAX_PAGE_SEGMENTS = 256;

const READ_SEGMENTS = {
  name: 'read-segments',
  text: `
    SELECT request.ordinal::integer, t.seq AS "headSeq", e.seq, e.events
    FROM unnest($1::uuid[], $2::integer[]) WITH ORDINALITY AS request (id, after_seq, ordinal)
    JOIN tasks t ON t.id = request.id,
    LATERAL (
      SELECT seq, events,
        sum(octet_length(events)) OVER (ORDER BY seq) - octet_length(events) AS preceding_bytes
      FROM task_events WHERE task_id = request.id AND seq > request.after_seq
      ORDER BY seq LIMIT ${MAX_PAGE_SEGMENTS}
    ) e
    WHERE e.preceding_bytes < ${MAX_PAGE_BYTES}
    ORDER BY request.ordinal, e.seq`,
};

interface SegmentRow {
  /** The 1-based index of the cursor. */
  ordinal: number;
  headSeq: number;
  seq: number;
  events: string;
}

/** @returns A page for each cursor. Equal cursors are read once and share the same object. */
export async function readSegments(
  database: DatabaseService,
  cursors: LogCursor[],
): Promise<SegmentPage[]> {
  const pagesByCursor = new Map<string, LogCursor & SegmentPage>();
  const pages = cursors.map((cursor) =>
    pagesByCursor.getOrInsertComputed(`${cursor.taskId} ${cursor.afterSeq}`, () => ({
      ...cursor,
      segments: [],
      headSeq: 0,
    })),
  );
  const distinctPages = [...pagesByCursor.values()];
  const rows = await database.read<SegmentRow>(READ_SEGMENTS, [
    distinctPages.map((page) => page.taskId),
    distinctPages.map((page) => page.afterSeq),
  ]);
  for (const { ordinal, headSeq, seq, events } of rows) {
    const page = distinctPages[ordinal - 1];
    if (!page) continue;
    page.headSeq = headSeq;
    page.segments.push({ seq, events: parseJson(events) as TaskEvent[], bytes: events.length });
  }
  return pages;
}
