import { retryWhileUnavailable } from '../common/retry.js';
import type { Environment } from '../infrastructure/config/environment.js';
import type { OutputBatch } from '../tasks/sql/append-output.sql.js';
import type { StepRecord } from '../tasks/step-record.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { isSummaryEvent, type TaskEvent } from '../tasks/task-event.js';

/** An entry that would make a batch larger than this starts a new one. Entries are never split. */
const MAX_BATCH_BYTES = 256 * 1024;
/** Backpressure applies while more than this is uncommitted. */
const HIGH_WATER_MARK_BYTES = 2 * MAX_BATCH_BYTES;

type SizeLimits = Pick<Environment, 'BATON_MAX_TASK_BYTES' | 'BATON_MAX_BUFFER_BYTES'>;

/** Events and step records that must be committed atomically. */
interface WriteEntry {
  events?: TaskEvent[];
  steps?: StepRecord[];
  /** This is the run's last entry, and its commit releases the lease. */
  releasesLease?: boolean;
}

/** The serialized entries of one commit. */
class PendingBatch {
  readonly events: string[] = [];
  readonly steps: string[] = [];
  byteCount = 0;
  flags: Pick<OutputBatch, 'hasSummaryEvent' | 'status' | 'makesVisible' | 'releasesLease'> = {
    hasSummaryEvent: false,
    makesVisible: false,
    releasesLease: false,
  };
  resolve!: () => void;
  /** Resolves when the batch is committed or discarded. */
  readonly completion = new Promise<void>((resolve) => (this.resolve = resolve));
}

/**
 * Commits a run's output in order, one batch at a time. Entries that are added during one commit
 * form the next. They are serialized when they are added, so the agent may then mutate its objects.
 */
export class RunWriteBuffer {
  /** The task's `seq` after the last commit. */
  seq: number;
  /** The task's `bytes` after the last commit. */
  bytes: number;
  private readonly batches: PendingBatch[] = [];
  /** The batch that still accepts entries, because its commit has not started. */
  private openBatch?: PendingBatch;
  private bufferedBytes = 0;
  private isAbandoned = false;

  /**
   * @param appendBatch Commits a batch. Resolves to false if the run no longer holds the lease.
   * @param onLeaseLost Called when `appendBatch` resolves to false, or with its error if that is not
   *   an outage. It must call `abandon`: until then the remaining batches stay pending.
   */
  constructor(
    private readonly task: StoredTask,
    private readonly limits: SizeLimits,
    private readonly appendBatch: (batch: OutputBatch) => Promise<boolean>,
    private readonly onLeaseLost: (error?: unknown) => void,
  ) {
    this.seq = task.seq;
    this.bytes = task.bytes;
  }

  /**
   * Buffers an entry, or nothing of it if this throws. Does nothing after `abandon`.
   *
   * @throws TypeError if the entry cannot be serialized as JSON.
   * @throws Error if `enforcesLimits` is true and one of the size limits is exceeded.
   */
  add({ events = [], steps = [], releasesLease = false }: WriteEntry, enforcesLimits = true): void {
    if (this.isAbandoned) return;
    const serializedEvents = events.map((event) => JSON.stringify(event));
    const serializedSteps = steps.map((step) => JSON.stringify(step));
    let byteCount = 0;
    for (const json of serializedEvents) byteCount += Buffer.byteLength(json) + 1;
    for (const json of serializedSteps) byteCount += Buffer.byteLength(json) + 1;
    if (enforcesLimits) this.assertWithinLimits(byteCount);

    const batch = this.getOrCreateBatch(byteCount);
    for (const json of serializedEvents) batch.events.push(json);
    for (const json of serializedSteps) batch.steps.push(json);
    batch.byteCount += byteCount;
    this.bufferedBytes += byteCount;
    const { flags } = batch;
    flags.releasesLease ||= releasesLease;
    for (const event of events) {
      flags.hasSummaryEvent ||= isSummaryEvent(event);
      flags.makesVisible ||= !(event.type === 'status' && event.direct);
      if (event.type === 'status') flags.status = { state: event.state, at: event.at };
    }
  }

  /** @returns A promise to await before the next `add`, or `undefined` below the high-water mark. */
  getBackpressure(): Promise<void> | undefined {
    return this.bufferedBytes > HIGH_WATER_MARK_BYTES ? this.batches[0]?.completion : undefined;
  }

  /** Resolves when every entry that was added so far is committed or discarded. */
  async flush(): Promise<void> {
    await this.batches.at(-1)?.completion;
  }

  /** Discards the pending batches and all later entries. A commit in flight may still succeed. */
  abandon(): void {
    this.isAbandoned = true;
    for (const batch of this.batches.splice(0)) batch.resolve();
  }

  private assertWithinLimits(byteCount: number): void {
    const { BATON_MAX_TASK_BYTES: taskLimit, BATON_MAX_BUFFER_BYTES: bufferLimit } = this.limits;
    if (this.bytes + this.bufferedBytes + byteCount > taskLimit) {
      throw new Error(`The task's output is over ${taskLimit} bytes (BATON_MAX_TASK_BYTES).`);
    }
    if (this.bufferedBytes > bufferLimit) {
      throw new Error(
        `The agent's uncommitted output is over ${bufferLimit} bytes (BATON_MAX_BUFFER_BYTES). ` +
          'It must pause between chunks.',
      );
    }
  }

  private getOrCreateBatch(byteCount: number): PendingBatch {
    if (this.openBatch && this.openBatch.byteCount + byteCount <= MAX_BATCH_BYTES) {
      return this.openBatch;
    }
    this.openBatch = new PendingBatch();
    this.batches.push(this.openBatch);
    if (this.batches.length === 1) setImmediate(() => void this.commitBatches());
    return this.openBatch;
  }

  private async commitBatches(): Promise<void> {
    for (let batch = this.batches[0]; batch; batch = this.batches[0]) {
      if (batch === this.openBatch) this.openBatch = undefined;
      const output: OutputBatch = {
        taskId: this.task.id,
        epoch: this.task.epoch,
        seq: this.seq + batch.events.length,
        bytes: this.bytes + batch.byteCount,
        events: joinJsonArray(batch.events),
        steps: joinJsonArray(batch.steps),
        ...batch.flags,
      };
      try {
        // The statement is idempotent only if a retry sends exactly the same batch.
        const isCommitted = await retryWhileUnavailable(
          () => this.appendBatch(output),
          () => this.isAbandoned,
        );
        if (!isCommitted) return this.onLeaseLost();
      } catch (error) {
        return this.onLeaseLost(error);
      }
      this.seq = output.seq;
      this.bytes = output.bytes;
      this.bufferedBytes -= batch.byteCount;
      this.batches.shift();
      batch.resolve();
    }
  }
}

/** @returns A JSON array of the serialized `elements`, or an empty string if there are none. */
function joinJsonArray(elements: string[]): string {
  return elements.length > 0 ? `[${elements.join(',')}]` : '';
}
