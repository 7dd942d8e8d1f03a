import { isObject } from '../../common/is-object.js';
import { appendParts } from '../../protocol/artifacts.js';
import { getMediaType } from '../../protocol/media-types.js';
import { isInterrupted, State } from '../../protocol/states.js';
import type { ArtifactChunk, Metadata, Part } from '../../protocol/types.js';
import type { CallOptions } from '../../sdk/calls.js';
import type { StatusChange } from '../../sdk/turn.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { createAgentMessage, type TaskEvent, type TaskIdentity } from '../../tasks/task-event.js';
import { projectTask } from '../../tasks/task-projection.js';

/** In base64 characters, which is 48 KiB of content. */
const MAX_FORWARDED_FILE_LENGTH = 64 * 1024;

/** Identifies the last child event in a forwarded message. It is stored as `metadata.via`. */
interface SourceEvent {
  taskId: string;
  seq: number;
}

type ParentUpdate = StatusChange | ArtifactChunk;

/** Maps each child task's id to the `seq` of its last event that the parent has forwarded. */
export function getForwardedPositions(parentEvents: TaskEvent[]): Map<string, number> {
  const positions = new Map<string, number>();
  for (const event of parentEvents) {
    const source = event.type === 'status' && event.transient && event.message?.metadata?.via;
    if (isObject(source)) positions.set(String(source.taskId), Number(source.seq));
  }
  return positions;
}

/**
 * Converts a child task's events to updates of its parent. An event is forwarded as a status message
 * exactly once, even across crashes, because the parent's log stores the position with the message.
 */
export class ChildEventForwarder {
  /** The child's `seq` at this run's last `collectUpdates`; `undefined` before the first. */
  private lastSeenSeq?: number;
  private readonly startedArtifactIds = new Set<string>();

  /** @param position The `seq` of the child's last forwarded event, or 0. */
  constructor(
    private readonly parent: TaskIdentity,
    private readonly options: CallOptions,
    private position: number,
  ) {}

  /** Returns the updates for the child's events after the position, and advances the position. */
  collectUpdates(child: StoredTask): ParentUpdate[] {
    const { relay = 'progress' } = this.options;
    if (relay === 'none') return [];
    const { events } = child;
    const forwardsArtifacts = relay === 'artifacts';
    const updates: ParentUpdate[] = [];
    // An interrupted run's chunks are superseded, so each run starts with the complete artifacts.
    if (forwardsArtifacts && this.lastSeenSeq === undefined) {
      for (const artifact of projectTask(child, events).artifacts ?? []) {
        updates.push(this.toParentChunk(child, { artifact }));
      }
    }
    const lastSeenSeq = this.lastSeenSeq ?? events.length;
    // An event's `seq` is its index plus 1, so `events[seq]` is the event after it.
    let seq = this.position;
    for (let event = events[seq]; event; event = events[seq]) {
      seq++;
      if (event.type === 'chunk' && forwardsArtifacts) {
        if (seq > lastSeenSeq) updates.push(this.toParentChunk(child, event));
      } else if (event.type === 'chunk') {
        // Consecutive chunks that append to this artifact are merged into one message.
        const { artifactId, name } = event.artifact;
        const parts = [...event.artifact.parts];
        for (let next = events[seq]; next?.type === 'chunk'; next = events[seq]) {
          if (!next.append || next.artifact.artifactId !== artifactId) break;
          appendParts(parts, next.artifact.parts);
          seq++;
        }
        const artifact = { artifactId, name, append: event.append };
        updates.push(...this.toStatusUpdates(child, seq, parts, { artifact }));
      } else if (event.type === 'status' && event.message && !isInterrupted(event.state)) {
        const { parts, metadata } = event.message;
        updates.push(...this.toStatusUpdates(child, seq, parts, metadata));
      }
    }
    if (forwardsArtifacts) updates.push(...this.toReplyChunks(child));
    this.lastSeenSeq = events.length;
    this.position = events.length;
    return updates;
  }

  /**
   * Adds `agent`, `path` and `via` to the metadata of a child's message. A message that the child
   * has itself forwarded stays attributed to the agent that wrote it.
   */
  buildAttribution({ id, agent }: StoredTask, seq: number, metadata: Metadata = {}): Metadata {
    const { name = agent } = this.options;
    const descendantPath =
      isObject(metadata.via) && Array.isArray(metadata.path) ? (metadata.path as unknown[]) : [];
    return {
      ...metadata,
      agent: descendantPath.length > 0 ? metadata.agent : agent,
      path: [name, ...descendantPath],
      via: { taskId: id, seq } satisfies SourceEvent,
    };
  }

  /** @returns One transient status, or none if `parts` has only empty text. */
  private toStatusUpdates(
    child: StoredTask,
    seq: number,
    parts: Part[],
    metadata?: Metadata,
  ): ParentUpdate[] {
    if (parts.every((part) => part.text === '')) return [];
    const message = createAgentMessage(this.parent, parts.map(omitLargeFile));
    message.metadata = this.buildAttribution(child, seq, metadata);
    return [{ state: State.working, message, transient: true }];
  }

  /** @returns One chunk if the child completed with a message and no artifact; otherwise none. */
  private toReplyChunks(child: StoredTask): ParentUpdate[] {
    const lastEvent = child.events.at(-1);
    const reply =
      child.state === State.completed && lastEvent?.type === 'status' && lastEvent.message;
    if (!reply || child.events.some((event) => event.type === 'chunk')) return [];
    const artifact = { artifactId: 'reply', parts: reply.parts };
    return [this.toParentChunk(child, { artifact, lastChunk: true })];
  }

  private toParentChunk({ agent }: StoredTask, chunk: ArtifactChunk): ArtifactChunk {
    const { append, lastChunk } = chunk;
    const { artifactId, name, metadata } = chunk.artifact;
    const { name: callName = agent } = this.options;
    const artifact = { ...chunk.artifact, artifactId: `${callName}/${artifactId}` };
    const isFirstChunk = !append || !this.startedArtifactIds.has(artifactId);
    this.startedArtifactIds.add(artifactId);
    artifact.name = isFirstChunk ? callName : undefined;
    if (isFirstChunk) artifact.metadata = { ...metadata, agent, step: callName, name };
    return { artifact, append, lastChunk };
  }
}

/** Replaces a large file with its name, since every ancestor task would store another copy. */
function omitLargeFile(part: Part): Part {
  if ((part.raw?.length ?? 0) <= MAX_FORWARDED_FILE_LENGTH) return part;
  return { text: `[${part.filename ?? 'A file'}, ${getMediaType(part)}]` };
}
