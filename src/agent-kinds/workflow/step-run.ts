import { setTimeout as sleep } from 'node:timers/promises';
import { getBackoffMs } from '../../common/backoff.js';
import { Semaphore } from '../../common/semaphore.js';
import { State } from '../../protocol/states.js';
import type { Part } from '../../protocol/types.js';
import { CallError } from '../../sdk/errors.js';
import type { Turn } from '../../sdk/turn.js';
import { requestApproval } from '../approval.js';
import type { CompiledStep } from './compile-workflow.js';
import type { StepInput } from './step-input.js';
import { StepFailedError, type StepOutcome } from './step-outcome.js';
import { TemplateError } from './templates.js';

const MAX_ITEMS = 10_000;
const DEFAULT_PARALLEL_ITEMS = 4;
const DEFAULT_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;

/** @param details Fields for the message's `stage` metadata, which clients and the console read. */
export function emitStepProgress(
  turn: Turn,
  { id, agent }: CompiledStep,
  text: string,
  details: object,
): Promise<void> {
  return turn.progress(text, { stage: { id, agent, ...details } });
}

/**
 * Executes one workflow step. The names that it passes to `turn.step`, `turn.call` and
 * `turn.remember` are journal keys, so they must not change.
 */
export class StepRun {
  constructor(
    private readonly turn: Turn,
    private readonly step: CompiledStep,
    private readonly input: StepInput,
    /** The child's artifacts are streamed to the caller as the workflow's artifacts. */
    private readonly streamsArtifacts: boolean,
  ) {}

  /**
   * @throws StepFailedError if the workflow cannot continue. The step is then not recorded, so a
   *   retry of the task starts with it.
   */
  async run(): Promise<StepOutcome> {
    const { id, agent, onFailure } = this.step;
    let startedAt: number | undefined;
    let cause: unknown;
    let outcome: StepOutcome = { state: 'skipped' };
    try {
      if (!this.input.shouldSkip()) {
        startedAt = await this.recordStart();
        outcome = await this.executeAction();
      }
    } catch (error) {
      cause = error;
      outcome = toFailedOutcome(error);
    }

    const { state, error } = outcome;
    const durationMs = startedAt && Date.now() - startedAt;
    const durationText = durationMs === undefined ? '' : ` in ${durationMs} ms`;
    await this.emitProgress(`${id} ${state}${durationText}`, { state, ms: durationMs, error });
    const isDeclined = outcome.verdict !== undefined;
    // An approval that could not be asked must not let the steps after it run.
    const canContinue = onFailure === 'continue' && (agent !== undefined || isDeclined);
    if (error === undefined || canContinue) return { ...outcome, ranIn: this.turn.taskId };
    throw new StepFailedError(
      `The step "${id}" ${isDeclined ? 'was declined' : 'failed'}. ${error}`.trim(),
      isDeclined,
      { cause },
    );
  }

  /** Returns the time at which the step first started, which may have been in an earlier run. */
  private async recordStart(): Promise<number> {
    const { turn, step } = this;
    const memoKey = `began ${step.id}`;
    const recordedTime = await turn.recall<number>(memoKey);
    if (recordedTime) return recordedTime;
    const now = Date.now();
    // The memo is written in the same commit as the progress message, so it is not awaited.
    turn.remember(memoKey, now).catch(() => {});
    await this.emitProgress(`${step.id} started`, { state: 'started' });
    return now;
  }

  private executeAction(): Promise<StepOutcome> {
    const { id, agent, approval, forEach } = this.step;
    if (!agent) return this.runApproval(approval?.render(this.input.scope) ?? '');
    if (forEach)
      return this.callAgentForEach(agent, forEach.evaluateList(this.input.scope, MAX_ITEMS));
    return this.callAgent(agent, id, this.input.buildMessage());
  }

  /** The step's output is its input, so the next step receives exactly what was approved. */
  private async runApproval(question: string): Promise<StepOutcome> {
    const parts = this.input.buildMessage();
    const verdict = await requestApproval(this.turn, question, parts);
    return verdict.approved
      ? { state: 'completed', artifacts: [{ parts }], verdict }
      : { state: 'rejected', error: verdict.comment, verdict };
  }

  private async callAgentForEach(agent: string, list: unknown[]): Promise<StepOutcome> {
    const { turn, step, input } = this;
    const semaphore = new Semaphore(step.parallel ?? DEFAULT_PARALLEL_ITEMS);
    const runItem = async (item: unknown, index: number) => {
      await semaphore.acquire();
      const callAgent = async () =>
        this.callAgent(agent, `${step.id}[${index}]`, input.buildMessage({ item, index }));
      const outcome = await turn.step(`item ${index}`, () =>
        step.onFailure === 'continue' ? callAgent().catch(toFailedOutcome) : callAgent(),
      );
      // An item that throws keeps its permit, so that it does not let a further item start.
      semaphore.release();
      return outcome;
    };
    const items = await Promise.all(list.map(runItem));
    const failedCount = items.filter(({ error }) => error !== undefined).length;
    if (failedCount === 0) return { state: 'completed', items };
    return { state: 'failed', items, error: `${failedCount} of ${items.length} items failed.` };
  }

  private async callAgent(agent: string, name: string, parts: Part[]): Promise<StepOutcome> {
    const { turn, streamsArtifacts } = this;
    const { timeoutMs, retries = 0, backoffMs = DEFAULT_BACKOFF_MS } = this.step;
    let previousError: unknown;
    for (let retryCount = 0; ; retryCount++) {
      try {
        const relay = streamsArtifacts ? 'artifacts' : 'progress';
        const { artifacts } = await turn.call(agent, parts, {
          name,
          timeoutMs,
          relay,
          // The journal key has the step's signature, which changes with an edit of an earlier step.
          idempotencyKey: name,
        });
        return { state: 'completed', artifacts, streamed: streamsArtifacts };
      } catch (error) {
        // With every try among the causes, a retry of the task has all of the tries again.
        if (error instanceof CallError) error.cause = previousError;
        previousError = error;
        const isRetryable =
          error instanceof CallError && !error.fatal && error.state !== State.rejected;
        if (!isRetryable || retryCount === retries) throw error;
        await turn.step('backoff', async () => {
          await this.emitProgress(`${name} will be retried`, {
            state: 'retrying',
            error: error.message,
          });
          const delayMs = getBackoffMs({ initialMs: backoffMs, maxMs: MAX_BACKOFF_MS }, retryCount);
          await sleep(delayMs, undefined, { signal: turn.signal });
        });
      }
    }
  }

  private emitProgress(text: string, details: object): Promise<void> {
    return emitStepProgress(this.turn, this.step, text, details);
  }
}

/** Converts an error that `onFailure` applies to into an outcome, and rethrows any other. */
function toFailedOutcome(error: unknown): StepOutcome {
  if (error instanceof TemplateError) return { state: 'failed', error: error.message };
  if (!(error instanceof CallError) || error.fatal) throw error;
  return { state: error.state === State.rejected ? 'rejected' : 'failed', error: error.message };
}
