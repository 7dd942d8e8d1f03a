import { toParts } from '../../agent-kinds/content.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { logger } from '../../common/logger.js';
import { setDeadline } from '../../common/timeout.js';
import type { AcceptedMessage } from '../../messaging/submission.js';
import {
  formatState,
  isInterrupted,
  isTerminal,
  isTerminalOrInterrupted,
  State,
} from '../../protocol/states.js';
import type { Part } from '../../protocol/types.js';
import type { CallOptions, CallResult } from '../../sdk/calls.js';
import type { Content } from '../../sdk/content.js';
import { CallError } from '../../sdk/errors.js';
import type { Turn } from '../../sdk/turn.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { createAgentMessage } from '../../tasks/task-event.js';
import { projectTask } from '../../tasks/task-projection.js';
import type { TaskSubscription } from '../../tasks/task-subscription.js';
import {
  buildChildQuestionKey,
  buildOutcomeKey,
  buildStartErrorKey,
} from '../journal/journal-keys.js';
import type { Journal } from '../journal/journal.js';
import type { StepExecutor } from '../journal/step-executor.js';
import { assertLosslessParts } from '../json-loss.js';
import type { QuestionManager } from '../turn/question-manager.js';
import { retryUntilRunEnds, type TurnHost } from '../turn/turn-host.js';
import { getCallDeadline, toCallResult } from './call-result.js';
import { ChildEventForwarder, getForwardedPositions } from './child-event-forwarder.js';
import {
  type ChildCallContext,
  type ChildTaskService,
  isChildOfCall,
  type StartedChild,
} from './child-task.service.js';

/** The run that makes the calls. */
interface ParentRun {
  host: TurnHost;
  journal: Journal;
  stepExecutor: StepExecutor;
  questionManager: QuestionManager;
  /** Appended to the name in each call's key. */
  turnSuffix: string;
  emit: Turn['emit'];
}

/** The stored form of an error that prevented the creation of a child task. */
type StartErrorResult = [message: string, fatal: boolean];

/**
 * Implements `turn.call`. The parent's journal has no record of a call's result: a later run finds
 * the child task by the call's key and continues from that task's current state.
 */
export class ChildCallManager {
  /** The number of calls whose child task is not known to have ended. */
  unfinishedCount = 0;
  private readonly subscriptions = new Set<TaskSubscription>();
  private readonly forwardedPositions: Map<string, number>;
  private isClosed = false;

  constructor(
    private readonly parent: ParentRun,
    private readonly childTasks: ChildTaskService,
  ) {
    this.forwardedPositions = getForwardedPositions(parent.host.task.events);
  }

  async callAgent(agent: string, content: Content, options: CallOptions): Promise<CallResult> {
    const { host, journal, stepExecutor, turnSuffix } = this.parent;
    const { task, permits, inlineExecutor } = host;
    if (!host.listCallees().includes(agent)) {
      throw new CallError(
        `The agent "${task.agent}" does not list "${agent}" among the agents that it may call.`,
      );
    }
    const parts = toParts(content);
    assertLosslessParts(parts);
    // This name is part of a stored journal key, including the space before an empty `name`.
    const name = `${agent} ${options.name ?? ''}${turnSuffix}`;
    const key = journal.currentScope.allocateKey('call', name);
    const outcome = journal.records.getRecord(buildOutcomeKey(key));
    const hasFinalFailure = outcome !== undefined && 'error' in outcome;
    const call = { parent: task, agent, key, options, inlineExecutor, hasFinalFailure };
    journal.markReplayed(key);
    return stepExecutor.executeCall(key, () =>
      permits.releaseWhile(() => this.executeCall(call, parts)),
    );
  }

  /** Stops observing the child tasks. They continue to run unless the parent task has ended. */
  close(): void {
    this.isClosed = true;
    for (const subscription of this.subscriptions) subscription.close();
  }

  private async executeCall(call: ChildCallContext, input: Part[]): Promise<CallResult> {
    this.unfinishedCount++;
    let accepted = await this.startChild(call, input);
    if (accepted.isReused && !isChildOfCall(accepted.task, call, input)) {
      accepted.subscription.close();
      return this.parent.host.failRun(
        `${call.key} has a different input than its child task ${accepted.task.id}, which an earlier run started. Build the input from recorded results, and give calls whose order may change their own names. If the input may vary, pass the option idempotencyKey.`,
      );
    }
    const position = this.forwardedPositions.get(accepted.task.id) ?? 0;
    const forwarder = new ChildEventForwarder(call.parent, call.options, position);
    for (;;) {
      const child = await this.forwardUntilSettled(call, accepted, forwarder);
      if (isTerminal(child.state)) {
        this.unfinishedCount--;
        return toCallResult(child, call.options);
      }
      const childSeq = child.events.length;
      const { message: question } = projectTask(child, child.events).status;
      const parts = question?.parts ?? [{ text: formatState(child.state) }];
      const message = createAgentMessage(call.parent, parts);
      message.metadata = forwarder.buildAttribution(child, childSeq, question?.metadata);
      const answer = await this.parent.questionManager.askQuestion(
        buildChildQuestionKey(call.key, childSeq),
        { state: child.state, message },
      );
      accepted = await this.sendToChild(() =>
        this.childTasks.answerChild(call, child, answer.message),
      );
    }
  }

  /** A `CallError` here leaves no child task, so it is recorded for later runs to throw again. */
  private async startChild(call: ChildCallContext, parts: Part[]): Promise<StartedChild> {
    const { host, journal } = this.parent;
    const key = buildStartErrorKey(call.key);
    const record = journal.replayRecord(key) as { result: StartErrorResult } | undefined;
    if (record) {
      const [message, fatal] = record.result;
      throw new CallError(message, undefined, undefined, fatal);
    }
    try {
      return await this.sendToChild(() => this.childTasks.startChild(call, parts));
    } catch (error) {
      if (error instanceof CallError) {
        const result: StartErrorResult = [error.message, error.fatal];
        await host.commitSteps([{ key, epoch: host.task.epoch, result }]);
      }
      throw error;
    }
  }

  /** Sends a message, then releases the parent's slot unless it was transferred to the child. */
  private sendToChild(send: () => Promise<StartedChild>): Promise<StartedChild> {
    const { host } = this.parent;
    return retryUntilRunEnds(host, send).finally(() => host.permits.releaseSlot());
  }

  /**
   * Forwards the child's events until it ends or asks a question. If the parent's run ends first,
   * this rejects with the abort reason, or never settles if the run was not aborted.
   *
   * @returns The child task with all of its events so far.
   */
  private async forwardUntilSettled(
    call: ChildCallContext,
    { task, subscription }: AcceptedMessage<true>,
    forwarder: ChildEventForwarder,
  ): Promise<StoredTask> {
    const { parent } = this;
    const child = { ...task, events: [...task.events] };
    const deadline = getCallDeadline(child, call.options);
    const clearDeadline =
      deadline < Infinity ? setDeadline(() => this.handleTimeout(child), deadline) : undefined;
    const unregisterWait = parent.journal.registerChildWait(call.key);
    this.subscriptions.add(subscription);
    try {
      while (!this.isClosed) {
        for (const update of forwarder.collectUpdates(child)) await parent.emit(update);
        if (isTerminalOrInterrupted(child.state)) return child;
        const events = await subscription.next();
        if (!events) break;
        for (const event of events) {
          child.events.push(event);
          if (event.type !== 'chunk') child.state = 'state' in event ? event.state : State.working;
        }
      }
    } finally {
      clearDeadline?.();
      unregisterWait();
      subscription.close();
      this.subscriptions.delete(subscription);
    }
    parent.host.abortController.signal.throwIfAborted();
    return new Promise(() => {});
  }

  private handleTimeout(child: StoredTask): void {
    if (isInterrupted(child.state)) return;
    retryUntilRunEnds(this.parent.host, () => this.childTasks.cancelChild(child)).catch(
      (error: unknown) =>
        logger.warn(
          { taskId: child.id, reason: getErrorMessage(error) },
          'Failed to cancel a child task that exceeded the timeoutMs of its call',
        ),
    );
  }
}
