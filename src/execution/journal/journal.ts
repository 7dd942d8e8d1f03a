import { AsyncLocalStorage } from 'node:async_hooks';
import type { StepRecord } from '../../tasks/step-record.js';
import type { ChunkEvent } from '../../tasks/task-event.js';
import {
  buildKey,
  buildLabel,
  isDescendantKey,
  iterateKeyAndAncestors,
  type OperationKind,
} from './journal-keys.js';
import { RecordIndex } from './record-index.js';
import { ResultSequencer } from './result-sequencer.js';

const scopeStorage = new AsyncLocalStorage<StepScope>();

/** The top level of an agent's code, or the inside of a step, a call or an artifact's stream. */
class StepScope {
  private resultSequencer?: ResultSequencer;
  private countsByLabel?: Map<string, number>;

  constructor(
    readonly journal: Journal,
    readonly key = '',
  ) {}

  get sequencer(): ResultSequencer {
    return (this.resultSequencer ??= new ResultSequencer());
  }

  /**
   * Returns the key of the next operation in this scope. Each name has its own counter, so parallel
   * steps with different names get the same keys in whichever order they run.
   */
  allocateKey(kind: OperationKind, name = ''): string {
    const label = buildLabel(kind, name);
    this.countsByLabel ??= new Map();
    const index = this.countsByLabel.get(label) ?? 0;
    this.countsByLabel.set(label, index + 1);
    return buildKey(this.key, label, index);
  }
}

/**
 * Holds the records of a task's earlier runs, tracks how far the current run has replayed them, and
 * detects when that run is blocked on questions or child tasks.
 */
export class Journal {
  /** The questions that this run is waiting on, in the order in which it reached them. */
  readonly pendingQuestionKeys: string[] = [];
  readonly records: RecordIndex;
  private readonly rootScope = new StepScope(this);
  /** The questions that earlier runs reached and this run has not. */
  private readonly unreachedQuestionKeys: Set<string>;
  private readonly answerTurnIndexes: Set<number>;
  private readonly activeScopeKeys = new Set<string>();
  /** The calls that are waiting for their child task. */
  private readonly waitingCallKeys = new Set<string>();
  private suspendTask?: () => void;
  private idleListener?: () => void;
  private isCheckScheduled = false;

  /** @param records In commit order. */
  constructor(records: StepRecord[]) {
    this.records = new RecordIndex(records);
    this.answerTurnIndexes = new Set(
      records.flatMap((record) => ('answeredInTurn' in record ? record.answeredInTurn : [])),
    );
    this.unreachedQuestionKeys = new Set(
      records
        .filter((record) => 'answeredInTurn' in record || 'deferred' in record)
        .map((record) => record.key),
    );
  }

  /** The scope of the calling code. An inline child task does not inherit its parent's scope. */
  get currentScope(): StepScope {
    const scope = scopeStorage.getStore();
    return scope?.journal === this ? scope : this.rootScope;
  }

  /** Whether an earlier run executed the calling code before it was suspended on a question. */
  get isReplaying(): boolean {
    const { key } = this.currentScope;
    for (const questionKey of this.unreachedQuestionKeys) {
      if (isDescendantKey(questionKey, key)) return true;
    }
    return false;
  }

  /** Whether the caller's message of a turn, counted from 0, is the answer to an `ask`. */
  isAnswerTurn(turnIndex: number): boolean {
    return this.answerTurnIndexes.has(turnIndex);
  }

  hasRecord(key: string): boolean {
    return this.records.getRecord(key) !== undefined;
  }

  /** Returns an earlier run's record for `key`. If there is one, `key` is marked as replayed. */
  replayRecord(key: string): StepRecord | undefined {
    const record = this.records.getRecord(key);
    if (!record) return undefined;
    this.markReplayed(key);
    return record;
  }

  /** Marks the questions at `key` and in its scope as reached. */
  markReplayed(key: string): void {
    for (const questionKey of this.unreachedQuestionKeys) {
      if (questionKey === key || isDescendantKey(questionKey, key)) {
        this.unreachedQuestionKeys.delete(questionKey);
      }
    }
  }

  /** Whether the run that emitted the chunk also recorded its scope, or an enclosing one. */
  isChunkRetained({ by: origin }: ChunkEvent): boolean {
    for (const key of iterateKeyAndAncestors(origin?.step)) {
      if (this.records.getRecord(key)?.epoch === origin?.epoch) return true;
    }
    return false;
  }

  /** Runs `operation` in the scope `key`. Suspension waits until it settles or asks a question. */
  async runInScope<T>(key: string, operation: () => Promise<T>): Promise<T> {
    this.activeScopeKeys.add(key);
    try {
      return await scopeStorage.run(new StepScope(this, key), operation);
    } finally {
      this.activeScopeKeys.delete(key);
      this.scheduleBlockedCheck();
    }
  }

  /**
   * Registers a question that has no answer yet.
   *
   * @param suspendTask Called once only questions are outstanding, if this question was the first.
   */
  registerQuestion(key: string, suspendTask: () => void): void {
    this.pendingQuestionKeys.push(key);
    this.suspendTask ??= suspendTask;
    this.scheduleBlockedCheck();
  }

  /** @returns A function to call when the wait for the child task has ended. */
  registerChildWait(callKey: string): () => void {
    this.waitingCallKeys.add(callKey);
    this.scheduleBlockedCheck();
    return () => this.waitingCallKeys.delete(callKey);
  }

  /** Calls `listener` when the run waits for a child task, and otherwise only for answers. */
  setIdleListener(listener: () => void): void {
    this.idleListener = listener;
    this.scheduleBlockedCheck();
  }

  /** The check is deferred, so that code which was awaiting a step can first start its next one. */
  private scheduleBlockedCheck(): void {
    if (this.isCheckScheduled || !(this.suspendTask ?? this.idleListener)) return;
    this.isCheckScheduled = true;
    setImmediate(() => {
      this.isCheckScheduled = false;
      const { pendingQuestionKeys, waitingCallKeys, idleListener } = this;
      if (waitingCallKeys.size === 0) {
        if (this.isBlockedBy(pendingQuestionKeys)) this.suspendTask?.();
      } else if (idleListener && this.isBlockedBy([...pendingQuestionKeys, ...waitingCallKeys])) {
        idleListener();
      }
    });
  }

  /** Whether every active scope is, or contains, one of `keys`. */
  private isBlockedBy(keys: string[]): boolean {
    const blockedKeys = new Set(keys.flatMap((key) => [...iterateKeyAndAncestors(key)]));
    return this.activeScopeKeys.isSubsetOf(blockedKeys);
  }
}
