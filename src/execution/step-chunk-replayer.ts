import type { ArtifactChunk } from '../protocol/types.js';
import type { ChunkEvent, TaskEvent } from '../tasks/task-event.js';
import type { ArtifactReconciler } from './artifact-reconciler.js';
import { iterateKeyAndAncestors } from './journal/journal-keys.js';
import type { Journal } from './journal/journal.js';

/**
 * A replayed step does not run, and the chunks that it emitted stay in the task. But code outside
 * of steps does run again, and may overwrite an artifact that it shares with a step. This class
 * selects the chunks that must then be emitted again for the step.
 */
export class StepChunkReplayer {
  /** The retained chunks, under the key of each step that encloses them. */
  private readonly chunksByStepKey = new Map<string, ChunkEvent[]>();
  /** The stored ids of the artifacts that have chunks from outside of recorded steps. */
  private readonly sharedIds = new Set<string>();
  /** The stored ids of the artifacts whose content this run has replaced. */
  private readonly replacedIds = new Set<string>();

  /** @returns `undefined` if no step has emitted a chunk. */
  static create(
    events: TaskEvent[],
    journal: Journal,
    reconciler?: ArtifactReconciler,
  ): StepChunkReplayer | undefined {
    const hasStepChunk = events.some((event) => event.type === 'chunk' && event.by);
    return hasStepChunk ? new StepChunkReplayer(events, journal, reconciler) : undefined;
  }

  private constructor(
    events: TaskEvent[],
    private readonly journal: Journal,
    private readonly reconciler?: ArtifactReconciler,
  ) {
    for (const event of events) {
      if (event.type !== 'chunk') continue;
      if (!journal.isChunkRetained(event)) {
        this.sharedIds.add(event.artifact.artifactId);
        continue;
      }
      for (const key of iterateKeyAndAncestors(event.by?.step)) {
        this.chunksByStepKey.getOrInsertComputed(key, () => []).push(event);
      }
    }
  }

  /** Must be called for each chunk of this run that does not append. */
  markReplaced(storedId: string): void {
    this.replacedIds.add(storedId);
  }

  /** Yields chunks with the artifact ids that the step used. Write each before taking the next. */
  *iterateChunks(stepKey: string): Generator<ArtifactChunk> {
    if (!this.journal.hasRecord(stepKey)) return;
    for (const event of this.chunksByStepKey.get(stepKey) ?? []) {
      const { artifact, append, lastChunk, metadata, by: origin } = event;
      const storedId = artifact.artifactId;
      // Before an answered question, other code repeats its appends, so the artifact starts over.
      const startsOver = !append && this.sharedIds.has(storedId) && this.journal.isReplaying;
      if (
        startsOver ||
        this.replacedIds.has(storedId) ||
        this.reconciler?.displacedChunks.has(event)
      ) {
        yield {
          artifact: { ...artifact, artifactId: origin?.as ?? storedId },
          append,
          lastChunk,
          metadata,
        };
      }
    }
  }
}
