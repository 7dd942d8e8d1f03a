import * as sdk from '@a2a-js/sdk';
import type { AgentExecutionEvent } from '@a2a-js/sdk/server';
import { isDeepStrictEqual } from 'node:util';
import {
  fromSdkArtifact,
  fromSdkMessage,
  fromSdkStatus,
  omitIfEmpty,
} from '../../protocol/sdk-converters.js';
import { endsTurn, isInterrupted, State } from '../../protocol/states.js';
import type { ArtifactChunk, Task } from '../../protocol/types.js';
import type { StatusChange, Turn } from '../../sdk/turn.js';

/** When a `Turn` method rejects, it has already failed the task with that error. */
const ignoreError = () => {};

/** Forwards an executor's events to the `Turn`. It never awaits, as `publish` is synchronous. */
export class ExecutorEventForwarder {
  /** Called before a "canceled" status is forwarded. */
  onCanceled?: () => void;
  private state?: State;
  /**
   * The terminal or interrupted status of a Task event. As in the SDK, it takes effect only when
   * the executor returns.
   */
  private deferredStatus?: StatusChange;

  constructor(
    private readonly turn: Turn,
    private readonly previousTask: Task | undefined,
  ) {}

  forwardEvent(event: AgentExecutionEvent): void {
    if (this.state && endsTurn(this.state)) return;
    switch (event.kind) {
      case 'message':
        this.state = State.completed;
        this.turn.reply(fromSdkMessage(event.data)).catch(ignoreError);
        return;
      case 'task':
        return this.forwardTask(event.data);
      case 'statusUpdate':
        this.deferredStatus = undefined;
        return this.emitUpdate({
          metadata: omitIfEmpty(event.data.metadata),
          ...fromSdkStatus(event.data.status),
        });
      case 'artifactUpdate': {
        const { artifact, append, lastChunk, metadata } = event.data;
        return this.emitUpdate({
          artifact: fromSdkArtifact(artifact),
          append,
          lastChunk,
          metadata: omitIfEmpty(metadata),
        });
      }
      default:
        throw new TypeError('Published events must be created with AgentEvent of @a2a-js/sdk 1.x');
    }
  }

  /**
   * Called after the executor has returned.
   *
   * @throws Error if it published no terminal or interrupted state.
   */
  async finishTurn(): Promise<void> {
    if (this.state && (endsTurn(this.state) || isInterrupted(this.state))) return;
    if (!this.deferredStatus)
      throw new Error('The agent returned without giving the task a final state.');
    await this.turn.emit(this.deferredStatus);
  }

  /** Executors republish the task that they received, so only its changes are forwarded. */
  private forwardTask(task: sdk.Task): void {
    const { previousTask, turn } = this;
    const previousMessageIds = new Set(
      [turn.latest.message, ...(previousTask?.history ?? [])].map((message) => message.messageId),
    );
    const history = (task.history as sdk.Message[] | undefined)?.filter(
      (message) => !previousMessageIds.has(message.messageId),
    );
    const change: StatusChange = {
      history: history?.length ? history.map(fromSdkMessage) : undefined,
      metadata: isDeepStrictEqual(task.metadata, previousTask?.metadata)
        ? undefined
        : omitIfEmpty(task.metadata),
    };
    const status = fromSdkStatus(task.status);
    const isFinalStatus =
      status.state !== undefined && (endsTurn(status.state) || isInterrupted(status.state));
    this.deferredStatus = isFinalStatus ? status : undefined;
    if (!isFinalStatus && !previousTask) this.emitUpdate(Object.assign(change, status));
    else if (change.history || change.metadata) this.emitUpdate(change);

    const previousArtifacts = new Map(
      previousTask?.artifacts?.map((artifact) => [artifact.artifactId, artifact]),
    );
    const artifacts = (task.artifacts as sdk.Artifact[] | undefined)?.map(fromSdkArtifact) ?? [];
    for (const artifact of artifacts) {
      const previousArtifact = previousArtifacts.get(artifact.artifactId);
      const isUnchanged =
        previousArtifact &&
        isDeepStrictEqual(artifact, fromSdkArtifact(sdk.Artifact.fromJSON(previousArtifact)));
      if (!isUnchanged) this.emitUpdate({ artifact, lastChunk: true });
    }
  }

  private emitUpdate(update: StatusChange | ArtifactChunk): void {
    if ('state' in update) this.state = update.state;
    if (this.state === State.canceled) this.onCanceled?.();
    this.turn.emit(update).catch(ignoreError);
  }
}
