import type { LoadedAgent } from '../agent-kinds/agent-kind.js';
import type { AgentDefinition } from '../agents/agent-definition.js';
import { listCallees } from '../agents/agent-dependencies.js';
import { logger } from '../common/logger.js';
import type { InlineExecutor } from '../messaging/inline-executor.js';
import { isTerminal, State } from '../protocol/states.js';
import type { Metadata } from '../protocol/types.js';
import type { RunPermits } from '../scheduling/run-permits.js';
import type { StatusChange } from '../sdk/turn.js';
import type { StepRecord } from '../tasks/step-record.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { ArtifactReconciler } from './artifact-reconciler.js';
import { formatOutputError, getErrorAction } from './error-policy.js';
import { Journal } from './journal/journal.js';
import { assertLosslessJson } from './json-loss.js';
import { RunAbortController } from './run-abort-controller.js';
import type { RunDependencies } from './run-dependencies.service.js';
import { type FinishOptions, RunEventWriter } from './run-event-writer.js';
import type { RunOutcome } from './run-outcome.js';
import {
  type EndedState,
  getRunningState,
  INITIAL_STATE,
  isActive,
  toAbandonedState,
  toFinishedState,
} from './run-state.js';
import { logAgentError } from './run-telemetry.js';
import { RunWriteBuffer } from './run-write-buffer.js';
import { StepChunkReplayer } from './step-chunk-replayer.js';
import { RunTurn } from './turn/run-turn.js';
import type { TurnHost } from './turn/turn-host.js';
import { runWithErrorHandler } from './uncaught-errors.js';

const MAX_REASON_LENGTH = 100_000;
/** The error's text is omitted: a timer or a socket that runs share may throw for another caller. */
const UNCAUGHT_ERROR_REASON =
  'The agent threw an uncaught error in a timer, a callback or a promise.';
const MAX_POSTPONE_MS = 100 * 365.25 * 86_400_000;

/** One execution of one turn of a task, under one epoch. `RunState` documents its transitions. */
export class TaskRun implements TurnHost {
  /** Resolves when the run has ended and its output is committed or discarded. Never rejects. */
  readonly outcome: Promise<RunOutcome>;
  readonly abortController = new RunAbortController();
  private state = INITIAL_STATE;
  private resolveOutcome!: (outcome: RunOutcome) => void;
  private readonly writeBuffer: RunWriteBuffer;
  private eventWriter: RunEventWriter;

  constructor(
    readonly task: StoredTask,
    private readonly dependencies: RunDependencies,
    readonly permits: RunPermits,
    readonly inlineExecutor: InlineExecutor,
  ) {
    this.outcome = new Promise((resolve) => (this.resolveOutcome = resolve));
    this.writeBuffer = new RunWriteBuffer(
      task,
      dependencies.settings.env,
      (batch) => dependencies.taskWriter.append(batch),
      (error) => this.markLeaseLost(error),
    );
    this.eventWriter = new RunEventWriter(task, this.writeBuffer);
  }

  /** The task's `seq` and `bytes` after the last commit. */
  get committedSize(): { seq: number; bytes: number } {
    return this.writeBuffer;
  }

  get isFinished(): boolean {
    return !isActive(this.state);
  }

  /** Whether the agent continued to run in auth-required, in this run or in the one before. */
  get hasRequestedAuth(): boolean {
    return this.eventWriter.hasRequestedAuth || this.task.state === State.authRequired;
  }

  /** Whether this run, or an earlier one, may have left a child task unfinished. */
  get mayHaveChildren(): boolean {
    const runningState = getRunningState(this.state);
    if (runningState?.turn.childCallManager?.unfinishedCount) return true;
    return this.task.epoch > 1 && (!runningState || this.listCallees().length > 0);
  }

  listCallees(): string[] {
    const runningState = getRunningState(this.state);
    return runningState ? listCallees(runningState.definition) : [];
  }

  /** Runs the agent, or its `cleanUp` if the task is already in a terminal state. */
  async startAgent(
    agent: LoadedAgent,
    definition: AgentDefinition,
    steps: StepRecord[],
  ): Promise<void> {
    const { task, state } = this;
    if (state.kind !== 'preparing') return;
    const journal = new Journal(steps);
    const reconciler = isTerminal(task.state)
      ? undefined
      : ArtifactReconciler.create(task.events, (chunk) => journal.isChunkRetained(chunk));
    const replayer = StepChunkReplayer.create(task.events, journal, reconciler);
    if (reconciler ?? replayer)
      this.eventWriter = new RunEventWriter(task, this.writeBuffer, reconciler, replayer);
    const timer = setTimeout(() => this.handleTimeout(definition), definition.timeoutMs);
    const turn = new RunTurn(task, this, journal, this.dependencies);
    this.state = { kind: 'running', definition, journal, turn, timer };
    if (state.shouldRequeueWhenIdle) this.requeueWhenIdle();

    try {
      if (isTerminal(task.state)) {
        await agent.cleanUp?.(turn);
        return this.finishTurn(undefined);
      }
      const pendingContent = runWithErrorHandler(
        () => this.fail(UNCAUGHT_ERROR_REASON),
        () => agent.run(turn),
      );
      if (!this.isFinished && task.visibleToCaller && this.eventWriter.state === State.submitted) {
        this.eventWriter.markWorking();
      }
      const content = await pendingContent;
      if (!this.isFinished && content != null) await turn.artifact('result', content);
      const isAwaitingAuth = this.eventWriter.state === State.authRequired;
      this.finishTurn(isAwaitingAuth ? undefined : { state: State.completed });
    } catch (error) {
      this.handleAgentError(error, definition);
    }
  }

  writeOutput(write: (eventWriter: RunEventWriter) => void): Promise<void> | undefined {
    if (this.isFinished) return this.abortController.rejectCall();
    try {
      write(this.eventWriter);
    } catch (error) {
      this.fail(formatOutputError(error));
      throw error;
    }
    return this.writeBuffer.getBackpressure();
  }

  async commitSteps(steps: StepRecord[]): Promise<void> {
    await this.writeOutput(() => {
      for (const step of steps)
        if ('result' in step) assertLosslessJson(step.result, `the result of ${step.key}`);
      this.writeBuffer.add({ steps });
    });
    await this.writeBuffer.flush();
    if (this.state.kind === 'abandoned') await this.abortController.rejectCall();
  }

  replayStepChunks(key: string): void {
    if (!this.isFinished) void this.writeOutput((eventWriter) => eventWriter.replayStepChunks(key));
  }

  postpone(delayMs: number, cause?: unknown): void {
    if (!(delayMs <= MAX_POSTPONE_MS))
      throw new RangeError(`postpone: delayMs (${delayMs}) must be a number of at most 100 years.`);
    this.expireFailures(cause);
    this.finish({ kind: 'requeue', failed: false, delayMs: Math.max(0, Math.ceil(delayMs)) });
  }

  /** Leaves the task to a worker that can load its revision, without using an attempt. */
  requeueAfterLoadFailure(reason: string, delayMs: number): void {
    this.finish({ kind: 'requeue', failed: false, delayMs, reason, isLoadFailure: true });
  }

  finishTurn(change: StatusChange | undefined, options?: FinishOptions): void {
    if (this.isFinished) return;
    try {
      this.eventWriter.writeFinalStatus(change, options);
      this.finish({ kind: 'turn-ended', state: this.eventWriter.state });
    } catch (error) {
      this.fail(formatOutputError(error));
    }
  }

  /**
   * Fails the task, unless it is already in a terminal state.
   *
   * @param options.metadata The metadata of the status message that states `reason`.
   * @param options.abortName The `name` of the abort reason. Default: `AbortError`.
   */
  fail(reason: string, options?: { metadata?: Metadata; abortName?: string }): void {
    if (this.isFinished) return;
    if (isTerminal(this.task.state)) return this.finishTurn(undefined);
    this.eventWriter.writeFailure(reason.slice(0, MAX_REASON_LENGTH), options?.metadata);
    this.finish({ kind: 'turn-ended', state: State.failed }, reason, options?.abortName);
  }

  failRun(reason: string): Promise<never> {
    this.fail(reason);
    return this.abortController.rejectCall();
  }

  /** Requeues the task without using an attempt. Fails a started task if `attempts` is 1. */
  requeueTask(cause: string): void {
    if (this.state.kind === 'running' && this.state.definition.attempts === 1) {
      return this.fail(`${cause}, and this agent must not run twice (attempts is 1).`);
    }
    this.finish({ kind: 'requeue', failed: false, delayMs: 0, reason: cause }, `${cause}.`);
  }

  /** Requeues the task as soon as it only waits for child tasks, unless `attempts` is 1. */
  requeueWhenIdle(): void {
    const { state } = this;
    if (state.kind === 'preparing') this.state = { ...state, shouldRequeueWhenIdle: true };
    if (state.kind !== 'running' || state.definition.attempts === 1) return;
    const outcome = { kind: 'requeue', failed: false, delayMs: 0, resetCrashCount: true } as const;
    state.journal.setIdleListener(() =>
      this.finish(outcome, 'The task was requeued for another worker.'),
    );
  }

  /**
   * Discards the uncommitted output, because the task was canceled or leased to another worker.
   *
   * @param error Set if the cause is instead that a commit failed permanently.
   */
  markLeaseLost(error?: unknown): void {
    if (error) logger.error({ err: error, taskId: this.task.id }, "Failed to store a run's output");
    this.writeBuffer.abandon();
    const wasActive = isActive(this.state);
    this.state = toAbandonedState(this.state);
    if (wasActive) this.stopAgent('The task was canceled, or another worker acquired its lease.');
  }

  /** A wait for authentication is not the agent's fault, so it suspends the task instead. */
  private handleTimeout({ timeoutMs }: AgentDefinition): void {
    if (this.eventWriter.state === State.authRequired) this.finishTurn(undefined);
    this.fail(`The agent timed out after ${timeoutMs} ms (timeoutMs).`, {
      abortName: 'TimeoutError',
    });
    // This has no effect if `fail` has already aborted the signal.
    this.abortController.abortRun('The task is suspended until its caller responds.');
  }

  private handleAgentError(error: unknown, definition: AgentDefinition): void {
    if (this.isFinished) return;
    logAgentError(this.task, error, this.dependencies.settings.env);
    this.expireFailures(error);
    const action = getErrorAction(error, this.task.attempts, definition);
    if (action.kind === 'fail') return this.fail(action.reason, { metadata: action.metadata });
    const { delayMs, reason } = action;
    this.finish({ kind: 'requeue', failed: true, delayMs, reason }, 'This attempt has failed.');
  }

  /** Records which failed steps and calls run again in the next run or in a retry of the task. */
  private expireFailures(runError: unknown): void {
    if (this.state.kind !== 'running') return;
    const steps = this.state.turn.stepExecutor.listExpiryRecords(runError);
    if (steps.length > 0) this.writeBuffer.add({ steps }, false);
  }

  private finish(outcome: RunOutcome, abortMessage?: string, abortName?: string): void {
    if (!isActive(this.state)) return;
    this.state = toFinishedState(this.state, outcome);
    this.stopAgent(abortMessage, abortName);
  }

  /**
   * Runs once, after the state has changed, so the calls of an abort listener are already rejected.
   *
   * @param abortMessage If `undefined`, the agent ended the run itself and its signal is not aborted.
   */
  private stopAgent(abortMessage?: string, abortName?: string): void {
    const runningState = getRunningState(this.state);
    clearTimeout(runningState?.timer);
    // The outcome is read after the flush, because the lease can be lost during it.
    void this.writeBuffer
      .flush()
      .then(() => this.resolveOutcome((this.state as EndedState).outcome));
    if (abortMessage !== undefined) this.abortController.abortRun(abortMessage, abortName);
    runningState?.turn.childCallManager?.close();
  }
}
