import * as sdk from '@a2a-js/sdk';
import { isDeepStrictEqual } from 'node:util';
import { applyChunk } from '../../protocol/artifacts.js';
import { fromSdkArtifact, fromSdkMessage, omitIfEmpty } from '../../protocol/sdk-converters.js';
import { endsTurn, isInterrupted, State, STATES } from '../../protocol/states.js';
import type { Artifact, ArtifactChunk, Message, Metadata } from '../../protocol/types.js';
import type { StatusChange, Turn } from '../../sdk/turn.js';
import type { RemoteEvent } from './remote-agent-client.js';
import { RemoteAgentError } from './remote-agent-error.js';

/** Copies a remote task's changes to Baton's task, from events and from overlapping snapshots. */
export class RemoteTaskSynchronizer {
  /** The status that ends the turn. It is not emitted until the artifacts are complete. */
  finalStatus?: StatusChange;
  /** The remote status that was applied last. */
  remoteStatus?: sdk.TaskStatus;
  /** When the remote task entered `auth-required`, if it is in that state. */
  awaitingAuthSince?: number;
  /** The number of updates emitted so far. */
  updateCount = 0;
  private readonly artifacts = new Map<string, Artifact>();
  /** The artifacts whose last chunk has not arrived. */
  private readonly openArtifactIds = new Set<string>();
  private readonly messageIds: Set<string>;
  private metadata?: Metadata;

  constructor(
    private readonly turn: Turn,
    /** The status whose question this turn answers. Snapshots may still show it for a while. */
    public answeredFingerprint: string | undefined,
    /** Events lack a reliable `append` flag, so a chunk appends if its artifact is open. */
    private readonly infersAppend: boolean,
    private readonly redactCredentials: (text: string) => string,
  ) {
    const previousTask = turn.previous();
    for (const artifact of previousTask?.artifacts ?? []) applyChunk(this.artifacts, { artifact });
    this.metadata = previousTask?.metadata;
    this.messageIds = new Set(previousTask?.history?.map(({ messageId }) => messageId));
  }

  applyEvent(event: RemoteEvent): Promise<void> {
    switch (event.$case) {
      case 'task':
        return this.applySnapshot(event.value);
      case 'statusUpdate':
        return this.applyStatus(event.value.status, omitIfEmpty(event.value.metadata));
      case 'message':
        return this.emitUpdate({ message: this.importMessage(event.value) });
      case 'artifactUpdate': {
        const { lastChunk, metadata } = event.value;
        const artifact = fromSdkArtifact(event.value.artifact);
        if (!artifact?.artifactId)
          throw new RemoteAgentError('permanent', 'it sent an artifact without an ID');
        const append = this.infersAppend
          ? this.openArtifactIds.has(artifact.artifactId)
          : event.value.append;
        return this.emitChunk({ artifact, append, lastChunk, metadata: omitIfEmpty(metadata) });
      }
    }
  }

  async applySnapshot(task: sdk.Task): Promise<void> {
    const lastChunk = endsTurn(getRemoteState(task.status));
    for (const artifact of task.artifacts.map(fromSdkArtifact))
      await this.reconcileArtifact(artifact, lastChunk);

    const history = task.history
      .filter(
        ({ role, messageId }) =>
          role === sdk.Role.ROLE_AGENT &&
          messageId &&
          messageId !== task.status?.message?.messageId,
      )
      .flatMap((message) =>
        this.messageIds.has(message.messageId) ? [] : (this.importMessage(message) ?? []),
      );
    if (history.length > 0) await this.emitUpdate({ history });

    const changedMetadata = isDeepStrictEqual(task.metadata, this.metadata)
      ? undefined
      : omitIfEmpty(task.metadata);
    this.metadata = task.metadata;
    const isStatusUnchanged =
      getStatusFingerprint(task.status) === this.answeredFingerprint ||
      (this.remoteStatus &&
        getStatusContentKey(task.status) === getStatusContentKey(this.remoteStatus));
    if (!isStatusUnchanged) await this.applyStatus(task.status, changedMetadata);
    else if (changedMetadata) await this.emitUpdate({ metadata: changedMetadata });
  }

  /** Appends the new parts if the local artifact is a prefix of `artifact`, or else replaces it. */
  private async reconcileArtifact(artifact: Artifact, lastChunk: boolean): Promise<void> {
    artifact.parts ??= [];
    const { parts } = artifact;
    const local = this.artifacts.get(artifact.artifactId);
    const isPrefix =
      local &&
      serializeDetails(local) === serializeDetails(artifact) &&
      local.parts.every((part, index) => isDeepStrictEqual(part, parts[index]));
    if (!isPrefix) return this.emitChunk({ artifact, lastChunk });
    const newParts = parts.slice(local.parts.length);
    if (newParts.length > 0)
      await this.emitChunk({ artifact: { ...artifact, parts: newParts }, append: true, lastChunk });
  }

  /** Converts and redacts a message, and records its ID. Returns `undefined` if it has no parts. */
  private importMessage(sdkMessage: sdk.Message | undefined): Message | undefined {
    if (!sdkMessage?.parts.length) return undefined;
    const message = fromSdkMessage(sdkMessage);
    for (const part of message.parts) part.text &&= this.redactCredentials(part.text);
    this.messageIds.add(message.messageId);
    return message;
  }

  private async applyStatus(
    status: sdk.TaskStatus | undefined,
    metadata?: Metadata,
  ): Promise<void> {
    const state = getRemoteState(status);
    const change = { state, message: this.importMessage(status?.message), metadata };
    this.remoteStatus = status;
    if (!isInterrupted(state)) this.answeredFingerprint = undefined;
    this.awaitingAuthSince =
      state === State.authRequired ? (this.awaitingAuthSince ?? Date.now()) : undefined;
    this.finalStatus = endsTurn(state) ? change : undefined;
    if (!this.finalStatus) await this.emitUpdate(change);
  }

  private emitChunk(chunk: ArtifactChunk): Promise<void> {
    chunk.artifact.parts ??= [];
    applyChunk(this.artifacts, chunk);
    if (chunk.lastChunk) this.openArtifactIds.delete(chunk.artifact.artifactId);
    else this.openArtifactIds.add(chunk.artifact.artifactId);
    return this.emitUpdate(chunk);
  }

  private emitUpdate(update: StatusChange | ArtifactChunk): Promise<void> {
    this.updateCount++;
    return this.turn.emit(update);
  }
}

/** @throws RemoteAgentError if the state is missing or unknown. */
export function getRemoteState(status: sdk.TaskStatus | undefined): State {
  const state = STATES[(status?.state ?? 0) - 1];
  if (!state) throw new RemoteAgentError('permanent', 'it sent a task without a known state');
  return state;
}

/** Distinguishes statuses that have the same state. It is stored as `RemoteTaskState.answered`. */
export function getStatusFingerprint(status: sdk.TaskStatus | undefined): string {
  return [status?.state, status?.timestamp, status?.message?.messageId].join();
}

/** Ignores the timestamp and the message ID, which some agents regenerate for every request. */
function getStatusContentKey(status: sdk.TaskStatus | undefined): string {
  return JSON.stringify([status?.state, status?.message?.parts]);
}

function serializeDetails({ name, description, metadata, extensions }: Artifact): string {
  return JSON.stringify([name, description, metadata, extensions]);
}
