import { randomUUID } from 'node:crypto';
import { applyChunk } from '../protocol/artifacts.js';
import type { Artifact, ArtifactChunk } from '../protocol/types.js';
import type { ChunkEvent, TaskEvent } from '../tasks/task-event.js';

/**
 * Lets a run supersede the stale chunks that interrupted runs of the same turn emitted. A2A cannot
 * delete an artifact, so the new artifacts reuse the ids of the stale ones, in order of creation.
 */
export class ArtifactReconciler {
  /** Chunks that restore retained artifacts to their content before an interrupted run. */
  readonly rollbackChunks: ArtifactChunk[] = [];
  /**
   * Retained chunks that were appended after a stale one. The rollback omits them, and they are
   * emitted again when their step is replayed, which keeps the order of the parts.
   */
  readonly displacedChunks = new Set<ChunkEvent>();
  /** The ids of stale artifacts that have not been reused yet. */
  private readonly reusableIds = new Set<string>();
  private readonly storedIdsByEmittedId = new Map<string, string>();
  private readonly usedIds = new Set<string>();

  /**
   * @param isRetained Whether a chunk of the current turn stays, because it will not be emitted again.
   * @returns `undefined` if the current turn has no stale chunk.
   */
  static create(
    events: TaskEvent[],
    isRetained: (chunk: ChunkEvent) => boolean,
  ): ArtifactReconciler | undefined {
    const turnStartIndex = events.findLastIndex(
      (event) => event.type === 'message' || 'resumed' in event,
    );
    const isStale = (chunk: ChunkEvent, index: number) =>
      index > turnStartIndex && !isRetained(chunk);
    const hasStaleChunk = events.some(
      (event, index) => event.type === 'chunk' && isStale(event, index),
    );
    return hasStaleChunk ? new ArtifactReconciler(events, isStale) : undefined;
  }

  private constructor(events: TaskEvent[], isStale: (chunk: ChunkEvent, index: number) => boolean) {
    const retainedArtifacts = new Map<string, Artifact>();
    const staleIds = new Set<string>();
    for (const [index, event] of events.entries()) {
      if (event.type !== 'chunk') continue;
      const id = event.artifact.artifactId;
      if (isStale(event, index)) {
        staleIds.add(id);
        continue;
      }
      if (event.append && staleIds.has(id)) {
        this.displacedChunks.add(event);
        continue;
      }
      applyChunk(retainedArtifacts, event);
      this.storedIdsByEmittedId.set(event.by?.as ?? id, id);
      this.usedIds.add(id);
      if (!event.append) staleIds.delete(id);
    }
    for (const id of staleIds) {
      const artifact = retainedArtifacts.get(id);
      if (artifact) this.rollbackChunks.push({ artifact });
      else this.reusableIds.add(id);
    }
  }

  /** Returns the chunk to store. An artifact's first chunk replaces the content under its id. */
  remapChunk(chunk: ArtifactChunk): ArtifactChunk {
    const emittedId = chunk.artifact.artifactId;
    const storedId = this.storedIdsByEmittedId.get(emittedId);
    const artifactId = storedId ?? this.assignStoredId(emittedId);
    const append = storedId === undefined ? undefined : chunk.append;
    return { ...chunk, artifact: { ...chunk.artifact, artifactId }, append };
  }

  /** Builds the chunks that empty the stale artifacts whose ids were not reused. */
  buildTombstoneChunks(): ArtifactChunk[] {
    return [...this.reusableIds].map((artifactId) => ({
      artifact: { artifactId, parts: [{ text: '' }], metadata: { superseded: true } },
      lastChunk: true,
    }));
  }

  private assignStoredId(emittedId: string): string {
    const storedId = this.selectStoredId(emittedId);
    this.reusableIds.delete(storedId);
    this.usedIds.add(storedId);
    this.storedIdsByEmittedId.set(emittedId, storedId);
    return storedId;
  }

  private selectStoredId(emittedId: string): string {
    if (this.reusableIds.has(emittedId)) return emittedId;
    const [oldestReusableId] = this.reusableIds;
    return oldestReusableId ?? (this.usedIds.has(emittedId) ? randomUUID() : emittedId);
  }
}
