import type * as sdk from '@a2a-js/sdk';
import { addJitter } from '../../common/backoff.js';
import { fromSdkMessage } from '../../protocol/sdk-converters.js';
import { isTerminal } from '../../protocol/states.js';
import type { Turn } from '../../sdk/turn.js';
import type {
  RemoteAgentClient,
  RemoteEvent,
  RemoteEventStream,
  RemoteRequestOptions,
} from './remote-agent-client.js';
import { RemoteAgentError } from './remote-agent-error.js';
import { hasQuestionChanged, toRemoteQuestion } from './remote-question.js';
import { buildRequestOptions, buildSendRequest } from './remote-request.js';
import { joinRemoteContext, REMOTE_STATE_KEY, type RemoteTaskState } from './remote-task-state.js';
import {
  getRemoteState,
  getStatusFingerprint,
  RemoteTaskSynchronizer,
} from './remote-task-synchronizer.js';
import { forwardStream, trackRemoteTask } from './track-remote-task.js';

const MIN_RETRY_DELAY_MS = 250;
const MAX_RETRY_DELAY_MS = 30_000;
const RETRY_JITTER = 0.25;

/** One run of a task on a remote agent. A later run resumes from the stored `RemoteTaskState`. */
export class RemoteRun {
  private state: RemoteTaskState = {};
  private readonly requestOptions: RemoteRequestOptions;
  /** The start of each error and progress message. */
  private readonly agentLabel: string;

  constructor(
    private readonly client: RemoteAgentClient,
    private readonly turn: Turn,
  ) {
    const { profile, interface: endpoint } = client.imported;
    this.requestOptions = buildRequestOptions(turn, client);
    this.agentLabel = `The remote agent "${profile.name}" at ${new URL(endpoint.url).host}`;
  }

  async run(): Promise<void> {
    const { turn } = this;
    await this.loadState();
    turn.signal.addEventListener('abort', () => {
      if (this.hasTimedOut) void this.tryCancelRemoteTask();
    });
    try {
      if (this.state.sent === turn.number) await this.finishTurn(this.createSynchronizer(), false);
      else await this.sendMessage();
    } catch (error) {
      turn.signal.throwIfAborted();
      if (!(error instanceof RemoteAgentError)) throw error;
      if (error.isTransient) return this.scheduleRetry(error);
      if (error.kind !== 'task-not-found') await this.tryCancelRemoteTask();
      const summary = error.kind === 'task-not-found' ? 'no longer has the task' : 'failed';
      throw new Error(`${this.agentLabel} ${summary}: ${error.message}`, { cause: error });
    }
  }

  /** Propagates the cancellation of Baton's task. Only a transient error is retried. */
  async cancelRemoteTask(): Promise<void> {
    await this.loadState();
    const { taskId } = this.state;
    try {
      if (taskId) await this.client.cancelTask(taskId, this.requestOptions);
    } catch (error) {
      if (error instanceof RemoteAgentError && error.isTransient)
        await this.scheduleRetry(error, { isCanceling: true });
    }
  }

  private async sendMessage(): Promise<void> {
    const { client, turn } = this;
    const { sending, taskId, answered } = this.state;
    const isResend = sending === turn.number;
    if (isResend && !client.config.idempotent)
      throw this.createOutcomeUnknownError('the worker stopped during the request');
    const snapshot =
      taskId && !isResend ? await client.getTask(taskId, this.requestOptions) : undefined;
    // The remote task may have finished without an answer while this task was suspended.
    if (snapshot && isTerminal(getRemoteState(snapshot.status)))
      return this.finishTurn(this.createSynchronizer(), false);
    if (snapshot && hasQuestionChanged(this.state, snapshot.status)) {
      // The answer is for another question, so it is never sent. The caller gets the open one.
      await this.saveState({ sent: turn.number, question: undefined });
      return this.finishTurn(this.createSynchronizer(), false);
    }
    const questionFingerprint = snapshot ? getStatusFingerprint(snapshot.status) : answered;
    const delayMs = await joinRemoteContext(turn, this.state, client.imported.interface.url);
    if (delayMs) return turn.postpone(delayMs);
    const request = await buildSendRequest(turn, this.state, client.imported.streaming);

    const [firstEvent, events] = await client.withCircuitBreaker(async () => {
      await this.saveState({ sending: turn.number, answered: questionFingerprint });
      return this.openStream(request);
    });
    const remoteTaskId = firstEvent.$case === 'message' ? taskId : getEventTaskId(firstEvent);
    this.state.taskId = remoteTaskId;
    // Later events are committed with or after this write, so it is not awaited.
    this.saveState({
      sent: turn.number,
      contextId: firstEvent.value.contextId || this.state.contextId,
      question: undefined,
      downSince: undefined,
    })
      .catch(() => (taskId ? undefined : this.cancelOrphanedTask()))
      .catch(() => {});
    if (turn.signal.aborted) {
      await events.return();
      return;
    }
    if (firstEvent.$case === 'message') {
      await events.return();
      return turn.reply(fromSdkMessage(firstEvent.value));
    }
    if (!remoteTaskId) throw new RemoteAgentError('permanent', 'it sent a task without an ID');

    const synchronizer = this.createSynchronizer();
    await synchronizer.applyEvent(firstEvent);
    await forwardStream(events, synchronizer);
    await this.finishTurn(synchronizer, true);
  }

  /**
   * Sends the message, and returns the first event and the stream of the others. The run's signal
   * applies only after the first event, which has the ID that is needed to cancel the remote task.
   */
  private async openStream(
    request: sdk.SendMessageRequest,
  ): Promise<[RemoteEvent, RemoteEventStream]> {
    const abortController = new AbortController();
    const events = this.client.sendMessage(request, {
      headers: this.requestOptions.headers,
      signal: abortController.signal,
    });
    try {
      const { value: firstEvent } = await events.next();
      if (!firstEvent)
        throw new RemoteAgentError('outcome-unknown', 'its stream ended without an event');
      this.turn.signal.addEventListener('abort', () => abortController.abort());
      return [firstEvent, events];
    } catch (error) {
      if (error instanceof RemoteAgentError && error.kind === 'not-sent')
        await this.saveState({ sending: undefined });
      throw error;
    }
  }

  /** @param isFromSendStream Every event so far came from the stream that `openStream` returned. */
  private async finishTurn(
    synchronizer: RemoteTaskSynchronizer,
    isFromSendStream: boolean,
  ): Promise<void> {
    if (!synchronizer.finalStatus || !isFromSendStream || this.isAppendFlagMissing) {
      const { client, state, requestOptions } = this;
      const initialUpdateCount = synchronizer.updateCount;
      try {
        await trackRemoteTask(client, state.taskId ?? '', synchronizer, requestOptions);
      } catch (error) {
        // An update shows that the previous outage had ended.
        if (synchronizer.updateCount > initialUpdateCount) state.downSince = undefined;
        throw error;
      }
    }
    const question = toRemoteQuestion(synchronizer.remoteStatus);
    if (question) await this.saveState({ question });
    if (synchronizer.finalStatus) await this.turn.emit(synchronizer.finalStatus);
  }

  /**
   * Requeues the task with a delay of half the duration of the outage so far.
   *
   * @throws Error if the outage has lasted `config.waitMs`, or if a resend could run twice.
   */
  private async scheduleRetry(
    error: RemoteAgentError,
    { isCanceling = false } = {},
  ): Promise<void> {
    const { turn, agentLabel } = this;
    const { idempotent, endpoint, waitMs } = this.client.config;
    const { sending, sent, downSince } = this.state;
    if (!isCanceling && sending === turn.number && sent !== sending && !idempotent)
      throw this.createOutcomeUnknownError(error.message);
    const outageMs = downSince === undefined ? 0 : Date.now() - downSince;
    const hint = endpoint ? '' : ' If its card names the wrong address, set config.endpoint.';
    if (outageMs >= waitMs)
      throw new Error(`${agentLabel} is unavailable: ${error.message}.${hint}`);
    if (downSince === undefined) {
      await this.saveState({ downSince: Date.now() });
      if (!isCanceling)
        await turn.progress(
          `${agentLabel} is unavailable (${error.message}); waiting for it.${hint}`,
        );
    }
    const delayMs = Math.min(Math.max(outageMs / 2, MIN_RETRY_DELAY_MS), MAX_RETRY_DELAY_MS);
    turn.postpone(addJitter(delayMs, RETRY_JITTER));
  }

  /** Cancels a remote task whose ID could not be stored, unless a resend will find it again. */
  private async cancelOrphanedTask(): Promise<void> {
    if (!this.client.config.idempotent || this.hasTimedOut || (await this.turn.isCanceled()))
      await this.tryCancelRemoteTask();
  }

  /** Ignores errors and the run's signal. */
  private async tryCancelRemoteTask(): Promise<void> {
    const { taskId } = this.state;
    const { headers } = this.requestOptions;
    if (taskId) await this.client.cancelTask(taskId, { headers }).catch(() => {});
  }

  private get hasTimedOut(): boolean {
    return (this.turn.signal.reason as Error | undefined)?.name === 'TimeoutError';
  }

  /** The A2A SDK drops the `append` flag of artifact events in the protobuf bindings of 0.3. */
  private get isAppendFlagMissing(): boolean {
    const { binding, protocolVersion } = this.client.imported.interface;
    return protocolVersion === '0.3' && binding !== 'JSONRPC' && this.client.imported.streaming;
  }

  private createSynchronizer(): RemoteTaskSynchronizer {
    return new RemoteTaskSynchronizer(
      this.turn,
      this.state.answered,
      this.isAppendFlagMissing,
      this.client.redactCredentials,
    );
  }

  private createOutcomeUnknownError(reason: string): Error {
    return new Error(
      `${this.agentLabel} may or may not have received the message (${reason}): outcome unknown. It was not resent, because config.idempotent is false.`,
    );
  }

  private async loadState(): Promise<void> {
    this.state = (await this.turn.recall<RemoteTaskState>(REMOTE_STATE_KEY)) ?? {};
  }

  private saveState(changes: RemoteTaskState): Promise<void> {
    return this.turn.remember(REMOTE_STATE_KEY, Object.assign(this.state, changes));
  }
}

function getEventTaskId(event: Exclude<RemoteEvent, { $case: 'message' }>): string {
  return event.$case === 'task' ? event.value.id : event.value.taskId;
}
