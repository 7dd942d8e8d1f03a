import type { SegmentPage } from './sql/read-segments.sql.js';
import type { LogSegment, TaskEvent } from './task-event.js';

/** Above this, pushed segments are dropped and read from the database at the consumer's pace. */
const MAX_BUFFERED_BYTES = 1024 * 1024;

/**
 * One consumer's cursor in one task's event log. Events that this process commits are pushed to it.
 * After a gap, an overflow or `markStale` it reads from the database, so it never skips or repeats
 * an event.
 */
export class TaskSubscription {
  private buffer: TaskEvent[] = [];
  private bufferedBytes = 0;
  private isClosed = false;
  private error?: Error;
  private notifyConsumer?: () => void;

  constructor(
    /** The sequence number of the last event that was buffered or returned. */
    public seq: number,
    /** The database may have events after `seq`. */
    private isStale: boolean,
    private readonly readPage: (afterSeq: number) => Promise<SegmentPage>,
    private readonly onClose: () => void,
  ) {}

  /**
   * Waits for the next events. Only one call may be pending at a time.
   *
   * @returns At least one event, in order; `undefined` once closed and the buffer is empty.
   * @throws The error that was passed to `fail`, even if events are buffered.
   */
  async next(): Promise<TaskEvent[] | undefined> {
    while (this.buffer.length === 0 || this.error) {
      if (this.error) throw this.error;
      if (this.isClosed) return undefined;
      if (this.isStale) await this.readFromDatabase();
      else await new Promise<void>((resolve) => (this.notifyConsumer = resolve));
    }
    const events = this.buffer;
    this.buffer = [];
    this.bufferedBytes = 0;
    return events;
  }

  push(segment: LogSegment): void {
    const isFull = this.bufferedBytes > MAX_BUFFERED_BYTES;
    if (isFull || !this.tryBufferSegment(segment)) this.isStale = true;
    this.notifyConsumer?.();
  }

  /** Makes `next` check the database once the buffer is empty. */
  markStale(): void {
    this.isStale = true;
    this.notifyConsumer?.();
  }

  /** Closes the subscription, and makes `next` reject with `error`. */
  fail(error: Error): void {
    this.error = error;
    this.close();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.onClose();
    this.notifyConsumer?.();
  }

  private async readFromDatabase(): Promise<void> {
    // The flag is cleared first, so that a `markStale` during the read causes another read.
    this.isStale = false;
    const { segments, headSeq } = await this.readPage(this.seq);
    for (const segment of segments) this.tryBufferSegment(segment);
    if (headSeq > this.seq) this.isStale = true;
  }

  /**
   * Buffers the segment's events after `this.seq`.
   *
   * @returns false if events are missing before the segment.
   */
  private tryBufferSegment({ seq, events, bytes }: LogSegment): boolean {
    const newEventCount = seq - this.seq;
    if (newEventCount > events.length) return false;
    if (newEventCount > 0) {
      this.buffer = this.buffer.concat(events.slice(-newEventCount));
      this.bufferedBytes += bytes;
      this.seq = seq;
    }
    return true;
  }
}
