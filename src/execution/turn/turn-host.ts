import { retryWhileUnavailable } from '../../common/retry.js';
import type { InlineExecutor } from '../../messaging/inline-executor.js';
import type { RunPermits } from '../../scheduling/run-permits.js';
import type { StatusChange } from '../../sdk/turn.js';
import type { StepRecord } from '../../tasks/step-record.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import type { RunAbortController } from '../run-abort-controller.js';
import type { FinishOptions, RunEventWriter } from '../run-event-writer.js';

/** The part of a `TaskRun` that the implementation of `Turn` uses. */
export interface TurnHost {
  readonly task: StoredTask;
  readonly abortController: RunAbortController;
  readonly permits: RunPermits;
  /** Runs child tasks inline. */
  readonly inlineExecutor: InlineExecutor;
  /** Whether the run has ended, in any way. Its output may not be committed yet. */
  readonly isFinished: boolean;
  /** Lists the slugs of the agents that the definition allows this agent to call. */
  listCallees(): string[];
  /**
   * Calls `write` synchronously. If it throws, the task fails and the error is rethrown.
   *
   * @returns A rejection if the run has ended, a promise under backpressure, or else `undefined`.
   */
  writeOutput(write: (eventWriter: RunEventWriter) => void): Promise<void> | undefined;
  /** Resolves when the records are committed. Rejects if the run has ended or loses its lease. */
  commitSteps(steps: StepRecord[]): Promise<void>;
  /** If the step at `key` is recorded, emits those of its chunks that this run has overwritten. */
  replayStepChunks(key: string): void;
  /** Fails the task. The result rejects, as every call does after the run has ended. */
  failRun(reason: string): Promise<never>;
  /** Ends the run and requeues the task with a delay, without using an attempt. */
  postpone(delayMs: number, cause?: unknown): void;
  /** Ends the run with a terminal or interrupted status. If `change` is invalid, the task fails. */
  finishTurn(change: StatusChange, options?: FinishOptions): void;
}

/**
 * Retries `operation` during a database outage, which is not a failure of the agent. Rejects if the
 * run ends first.
 */
export async function retryUntilRunEnds<T>(
  host: TurnHost,
  operation: () => Promise<T>,
): Promise<T> {
  // The wrapper distinguishes a result of `undefined` from the end of the retries.
  const success = await retryWhileUnavailable(
    async () => ({ result: await operation() }),
    () => host.isFinished,
  );
  return success ? success.result : host.abortController.rejectCall();
}
