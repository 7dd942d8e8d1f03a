import { z } from 'zod';
import { validateInput } from '../common/validation.js';
import { protoList, protoStruct } from '../protocol/proto-json.js';
import { artifactSchema, createMessageSchema } from '../protocol/schemas.js';
import { State, STATES } from '../protocol/states.js';
import type { ArtifactChunk, Metadata } from '../protocol/types.js';
import type { StatusChange } from '../sdk/turn.js';
import type { StepRecord } from '../tasks/step-record.js';
import type { StoredTask } from '../tasks/stored-task.js';
import {
  type ChunkEvent,
  createAgentMessage,
  createStatusEvent,
  type StatusEvent,
  type TaskEvent,
  withTaskIds,
} from '../tasks/task-event.js';
import type { ArtifactReconciler } from './artifact-reconciler.js';
import { assertLosslessJson, assertLosslessParts } from './json-loss.js';
import type { RunWriteBuffer } from './run-write-buffer.js';
import type { StepChunkReplayer } from './step-chunk-replayer.js';

const messageSchema = createMessageSchema(z.string());
const metadataSchema = protoStruct.optional();

const statusSchema = z.object({
  state: z.enum(STATES).optional(),
  message: messageSchema.optional(),
  history: protoList(messageSchema).optional(),
  metadata: metadataSchema,
  transient: z.boolean().optional(),
});

const chunkSchema = z.object({
  artifact: artifactSchema,
  append: z.boolean().optional(),
  lastChunk: z.boolean().optional(),
  metadata: metadataSchema,
});

export interface FinishOptions {
  /** Marks the message as a direct reply, provided that the agent has emitted nothing before it. */
  direct?: true;
  /** Records to commit atomically with the final status. */
  steps?: StepRecord[];
}

/**
 * Validates what an agent emits and adds it to the write buffer as task events. The methods throw a
 * `ValidationError` for output that is not valid A2A, and whatever `RunWriteBuffer.add` throws.
 */
export class RunEventWriter {
  /** The state that the task will have once the buffer is flushed. */
  state: State;
  /** Whether the agent has continued to run in auth-required. */
  hasRequestedAuth = false;
  private hasOnlyInitialMessage: boolean;
  /** The output of interrupted runs is kept until this run has output to replace it with. */
  private isSuperseding = false;

  constructor(
    private readonly task: StoredTask,
    private readonly writeBuffer: RunWriteBuffer,
    private readonly reconciler?: ArtifactReconciler,
    private readonly replayer?: StepChunkReplayer,
  ) {
    this.state = task.state;
    this.hasOnlyInitialMessage = task.seq === 1;
  }

  /** Moves the task to working from submitted, or from an interrupted run's auth-required. */
  markWorking(): void {
    if (this.state !== State.working) this.writeEvent(createStatusEvent(State.working));
  }

  /** Writes a status that does not end the turn. An empty, repeated `submitted` is dropped. */
  writeStatus(change: StatusChange): void {
    const event = this.toStatusEvent(change);
    const content = event.message ?? event.metadata ?? event.history;
    if (content || this.hasOnlyInitialMessage || event.state !== State.submitted) {
      this.writeEvent(event);
    }
  }

  /**
   * @param scopeKey The journal key of the emitting scope; empty at the top level.
   * @returns The id that the artifact is stored under, which may differ from the agent's.
   */
  writeChunk(update: ArtifactChunk, scopeKey?: string): string {
    const chunk = validateInput(chunkSchema, update);
    assertLosslessParts(chunk.artifact.parts);
    assertLosslessJson(chunk.artifact.metadata, "an artifact's metadata");
    this.startSuperseding();
    const { artifact, append, lastChunk, metadata } = this.reconciler?.remapChunk(chunk) ?? chunk;
    if (!append) this.replayer?.markReplaced(artifact.artifactId);
    const emittedId = chunk.artifact.artifactId;
    const alias = emittedId === artifact.artifactId ? undefined : emittedId;
    this.writeEvent({
      type: 'chunk',
      artifact,
      append: append || undefined,
      lastChunk: lastChunk || undefined,
      metadata,
      by: scopeKey ? { step: scopeKey, epoch: this.task.epoch, as: alias } : undefined,
    });
    return artifact.artifactId;
  }

  /** Emits the chunks of a replayed step that this run has overwritten. */
  replayStepChunks(stepKey: string): void {
    if (this.replayer)
      for (const chunk of this.replayer.iterateChunks(stepKey)) this.writeChunk(chunk);
  }

  /**
   * Writes the run's last entry, which releases the lease.
   *
   * @param change If `undefined`, the task keeps its current state, and no size limit applies.
   */
  writeFinalStatus(change: StatusChange | undefined, options?: FinishOptions): void {
    const direct = options?.direct && this.hasOnlyInitialMessage ? true : undefined;
    this.startSuperseding();
    const events: TaskEvent[] = this.buildTombstoneChunks();
    if (change) events.push(this.toStatusEvent(change, direct));
    this.writeBuffer.add(
      { events, steps: options?.steps, releasesLease: true },
      change !== undefined,
    );
    this.state = change?.state ?? this.state;
  }

  /** Writes a failed status as the run's last entry. The size limits do not apply to it. */
  writeFailure(reason: string, metadata?: Metadata): void {
    const event = createStatusEvent(State.failed, {
      ...createAgentMessage(this.task, [{ text: reason }]),
      metadata,
    });
    const tombstones = this.isSuperseding ? this.buildTombstoneChunks() : [];
    this.writeBuffer.add({ events: [...tombstones, event], releasesLease: true }, false);
  }

  private startSuperseding(): void {
    if (this.isSuperseding) return;
    this.isSuperseding = true;
    for (const chunk of this.reconciler?.rollbackChunks ?? []) {
      this.writeBuffer.add({ events: [{ type: 'chunk', ...chunk }] }, false);
    }
  }

  private buildTombstoneChunks(): ChunkEvent[] {
    return (
      this.reconciler?.buildTombstoneChunks().map((chunk) => ({ type: 'chunk', ...chunk })) ?? []
    );
  }

  private toStatusEvent(change: StatusChange, direct?: true): StatusEvent {
    const { state, message, history, metadata, transient } = validateInput(statusSchema, change);
    if (message) assertLosslessParts(message.parts);
    assertLosslessJson(message?.metadata, "a message's metadata");
    assertLosslessJson(metadata, "the task's metadata");
    // SDK executors publish `submitted` in every run, but a task never returns to that state.
    const nextState = state === undefined || state === State.submitted ? this.state : state;
    return {
      type: 'status',
      at: new Date().toISOString(),
      state: nextState,
      message: message && withTaskIds(this.task, message),
      direct,
      transient: transient || undefined,
      history: history?.map((historyMessage) => withTaskIds(this.task, historyMessage)),
      metadata,
    };
  }

  private writeEvent(event: TaskEvent): void {
    this.writeBuffer.add({ events: [event] });
    this.hasOnlyInitialMessage = false;
    if (event.type === 'status') this.state = event.state;
    this.hasRequestedAuth ||= this.state === State.authRequired;
  }
}
