import { getErrorMessage } from '../../common/error-utils.js';
import { parseJson } from '../../common/json.js';
import type { StepRecord } from '../../tasks/step-record.js';
import type { TurnHost } from '../turn/turn-host.js';
import { CaughtFailures } from './caught-failures.js';
import { DivergenceDetector } from './divergence-detector.js';
import {
  buildFailurePositionKey,
  buildOutcomeKey,
  EXPIRY_KEY,
  removeKeyIndex,
} from './journal-keys.js';
import type { Journal } from './journal.js';

/** Executes or replays the steps of one run, and records how its calls end. */
export class StepExecutor {
  /**
   * Failed steps and finished artifacts. They are repeated after a crash, but after a question the
   * run must take the same path to it, so they are committed if the task is suspended.
   */
  readonly provisionalRecords: StepRecord[] = [];
  private readonly caughtFailures = new CaughtFailures();
  /** The failures since the last step or call started. */
  private readonly recentFailures: StepRecord[] = [];
  /** The failures that no later step of the same name has committed, by key without its index. */
  private readonly uncommittedFailures = new Map<string, StepRecord[]>();
  private readonly divergenceDetector: DivergenceDetector;

  constructor(
    private readonly journal: Journal,
    private readonly epoch: number,
    private readonly host: Pick<TurnHost, 'commitSteps' | 'failRun'>,
  ) {
    this.divergenceDetector = new DivergenceDetector(journal.records);
  }

  /**
   * Replays the record for `key`. If there is none, runs `operation` and commits its result.
   *
   * @returns The result after a JSON round trip, so that the first run gets what a replay will.
   * @throws What `operation` throws or, for a recorded failure, a plain `Error` with its fields.
   */
  executeStep<T>(key: string, operation: () => T | Promise<T>): Promise<T> {
    return this.runOperation(key, async () => {
      const record = this.journal.replayRecord(key);
      if (!record) return this.runStep(key, operation);
      if (!('error' in record)) return (record as { result?: T }).result as T;
      const error = Object.assign(new Error(), record.error);
      if (record.canExpire) this.trackStepFailure(key, error, []);
      throw error;
    });
  }

  /** Runs `operation`, which waits for a child task, and records its end unless a run already has. */
  executeCall<T>(key: string, operation: () => Promise<T>): Promise<T> {
    const { epoch, journal } = this;
    const outcomeKey = buildOutcomeKey(key);
    const isRecorded = journal.hasRecord(outcomeKey);
    const { sequencer } = journal.currentScope;
    return this.runOperation(key, () =>
      journal.runInScope(key, async () => {
        await this.commitRecentFailures();
        let result: T;
        try {
          result = await operation();
        } catch (error) {
          if (isRecorded) throw error;
          if (sequencer.isParallel) await this.commitFailurePosition(outcomeKey);
          const failure = {
            key: outcomeKey,
            epoch,
            error: serializeError(error),
            canExpire: true,
          } as const;
          this.recentFailures.push(failure);
          this.provisionalRecords.push(failure);
          throw error;
        }
        if (isRecorded) return result;
        // Whatever the agent commits next follows this record, so only its order needs a wait.
        const commit = this.host.commitSteps([{ key: outcomeKey, epoch }]).catch(() => {});
        if (sequencer.isParallel) await commit;
        return result;
      }),
    );
  }

  /**
   * Lists the records to commit when the run ends without success.
   *
   * @param runError What the agent threw, if anything.
   */
  listExpiryRecords(runError: unknown): StepRecord[] {
    const records = this.recentFailures.splice(0);
    const expired = this.caughtFailures.listExpiredKeys(runError);
    if (expired.length > 0) records.push({ key: EXPIRY_KEY, epoch: this.epoch, expired });
    return records;
  }

  private runOperation<T>(key: string, operation: () => Promise<T>): Promise<T> {
    const { journal, caughtFailures, divergenceDetector } = this;
    const outcomeKey = buildOutcomeKey(key);
    caughtFailures.recordStart(key);
    const { sequencer } = journal.currentScope;
    return sequencer.deliverResult(operation(), journal.records.getPosition(outcomeKey)).then(
      (result) => {
        const divergence = divergenceDetector.checkResult(outcomeKey);
        return divergence ? this.host.failRun(divergence) : result;
      },
      (error: unknown) => {
        caughtFailures.recordFailure(key, error);
        throw error;
      },
    );
  }

  private runStep<T>(key: string, operation: () => T | Promise<T>): Promise<T> {
    // Earlier failures of this name have consumed indexes, so they are committed with this result.
    // If they succeeded in a later run, a retry loop would use this result for a different item.
    const keyPrefix = removeKeyIndex(key);
    const earlierFailures = this.uncommittedFailures.get(keyPrefix) ?? [];
    this.uncommittedFailures.delete(keyPrefix);
    const { sequencer } = this.journal.currentScope;
    return this.journal.runInScope(key, async () => {
      if (this.recentFailures.length > 0) await this.commitRecentFailures();
      let result: unknown;
      try {
        result = await operation();
      } catch (error) {
        if (sequencer.isParallel) await this.commitFailurePosition(key);
        const failure = this.trackStepFailure(key, error, earlierFailures);
        this.recentFailures.push({ ...failure, canExpire: true });
        throw error;
      }
      // Both serialize the result at once, because the agent may change it during the commit.
      const [, copy] = await Promise.all([
        this.host.commitSteps([...earlierFailures, { key, epoch: this.epoch, result }]),
        Promise.try(() => parseJson(JSON.stringify({ result })) as { result: T }),
      ]);
      return copy.result;
    });
  }

  private trackStepFailure(key: string, error: unknown, earlierFailures: StepRecord[]) {
    const failure = { key, epoch: this.epoch, error: serializeError(error) };
    this.provisionalRecords.push(failure);
    this.uncommittedFailures.getOrInsert(removeKeyIndex(key), []).push(...earlierFailures, failure);
    return failure;
  }

  /** A failure then reaches the agent in the order of its record, as a result does. */
  private async commitFailurePosition(outcomeKey: string): Promise<void> {
    const record = { key: buildFailurePositionKey(outcomeKey), epoch: this.epoch };
    await this.host.commitSteps([record]).catch(() => {});
  }

  /**
   * Must precede a new step or call, which may be the fallback for a failed one. After a crash, the
   * failed one must then not run again.
   */
  private async commitRecentFailures(): Promise<void> {
    if (this.recentFailures.length > 0) await this.host.commitSteps(this.recentFailures.splice(0));
  }
}

/** Keeps the primitive fields that a `catch` block may branch on, such as `code` and `status`. */
function serializeError(error: unknown): { name: string; message: string } {
  const primitiveFields = Object.entries(error instanceof Object ? error : {}).filter(([, value]) =>
    ['string', 'number', 'boolean'].includes(typeof value),
  );
  const name = error instanceof Error ? error.name : 'Error';
  return { ...Object.fromEntries(primitiveFields), name, message: getErrorMessage(error) };
}
