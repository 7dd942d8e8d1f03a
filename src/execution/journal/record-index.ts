import type { StepRecord } from '../../tasks/step-record.js';
import {
  buildFailurePositionKey,
  getOperationKind,
  getScopeKey,
  isCallOutcomeKey,
  isDescendantKey,
} from './journal-keys.js';

/** The records of a task's earlier runs, by key. A position is an index in commit order. */
export class RecordIndex {
  private readonly entries = new Map<string, { record: StepRecord; position: number }>();
  private readonly answerPositions = new Map<string, number[]>();
  /** The positions of the records that list expired failures. */
  private readonly expiryPositions: number[] = [];
  private readonly expiryPositionsByKey = new Map<string, number>();

  /** @param log In commit order. Of several records with one key, the last is used. */
  constructor(private readonly log: StepRecord[]) {
    for (const [position, record] of log.entries()) {
      if ('expired' in record) this.expireFailures(record.expired, position);
      else this.addRecord(record, position);
    }
  }

  getRecord(key: string): StepRecord | undefined {
    return this.entries.get(key)?.record;
  }

  /** Returns the position at which the operation or the question of the record at `key` ended. */
  getPosition(key: string): number | undefined {
    const entry = this.entries.get(key);
    const failureEntry =
      entry && 'error' in entry.record ? this.entries.get(buildFailurePositionKey(key)) : undefined;
    return (failureEntry ?? entry)?.position;
  }

  /** Returns the position at which a failure of the operation at `key` last expired, if any did. */
  getExpiryPosition(key: string): number | undefined {
    return this.expiryPositionsByKey.get(key);
  }

  /** Returns the first expiry after `position`. The records between two expiries are of one path. */
  findNextExpiry(position: number): number | undefined {
    return this.expiryPositions.find((expiryPosition) => expiryPosition > position);
  }

  /** If the question at `key` was asked anew, finds the earlier answer that work was based on. */
  findUsedAnswer(key: string): StepRecord | undefined {
    const positions = this.answerPositions.get(key) ?? [];
    if (positions.length < 2) return undefined;
    const lastWorkPosition = this.log
      .slice(0, positions.at(-1))
      .findLastIndex(
        (record) =>
          record.key !== key &&
          isDescendantKey(record.key, getScopeKey(key)) &&
          (isAnswer(record) || isFinishedWork(record)),
      );
    return this.log[positions.findLast((position) => position < lastWorkPosition) ?? -1];
  }

  private addRecord(record: StepRecord, position: number): void {
    const previous = this.entries.get(record.key);
    // A failure is committed again when it becomes final. Its first position is when it happened.
    const isRepeated = previous && 'error' in previous.record && 'error' in record;
    this.entries.set(record.key, { record, position: isRepeated ? previous.position : position });
    if (isAnswer(record)) this.answerPositions.getOrInsert(record.key, []).push(position);
  }

  private expireFailures(keys: string[], position: number): void {
    this.expiryPositions.push(position);
    for (const key of keys) {
      this.expiryPositionsByKey.set(key, position);
      if (!('canExpire' in (this.getRecord(key) ?? {}))) continue;
      this.entries.delete(key);
      this.entries.delete(buildFailurePositionKey(key));
    }
  }
}

function isAnswer(record: StepRecord): boolean {
  return 'answeredInTurn' in record || 'answer' in record;
}

/** Whether the record is of a step or a call that succeeded. */
export function isFinishedWork(record: StepRecord): boolean {
  const { key } = record;
  return !('error' in record) && (getOperationKind(key) === 'step' || isCallOutcomeKey(key));
}
