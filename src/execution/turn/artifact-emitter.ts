import { randomUUID } from 'node:crypto';
import { isContentStream, toParts } from '../../agent-kinds/content.js';
import type { ArtifactDetails, Content } from '../../sdk/content.js';
import type { StepRecord } from '../../tasks/step-record.js';
import { buildArtifactIdKey } from '../journal/journal-keys.js';
import type { Journal } from '../journal/journal.js';
import type { TurnHost } from './turn-host.js';

/** Implements `turn.artifact`. */
export class ArtifactEmitter {
  /** Holds the id of each unfinished stream, by the artifact's key. Created by the first stream. */
  private openStreams?: Map<string, StepRecord>;

  /** @param provisionalRecords Receives a record for each finished artifact. */
  constructor(
    private readonly host: TurnHost,
    private readonly journal: Journal,
    private readonly provisionalRecords: StepRecord[],
  ) {}

  /**
   * Lists the records to commit when the task is suspended. With them, a stream that the question
   * interrupted replaces its own artifact in the next run.
   */
  listOpenStreamRecords(): Iterable<StepRecord> {
    return this.openStreams?.values() ?? [];
  }

  async emitArtifact(
    name: string | ArtifactDetails,
    content: Content | AsyncIterable<Content> | Generator<Content>,
  ): Promise<void> {
    const { host, journal } = this;
    const details: ArtifactDetails = typeof name === 'string' ? { name } : name;
    const scope = journal.currentScope;
    const key = scope.allocateKey('artifact', details.name);
    if (journal.replayRecord(key)) return;

    const { epoch } = host.task;
    const idKey = buildArtifactIdKey(key);
    const idRecord = journal.replayRecord(idKey) as { result?: string } | undefined;
    const artifactId = details.artifactId ?? idRecord?.result ?? randomUUID();
    let append = false;
    const writeChunk = (chunkContent: Content, lastChunk: boolean) =>
      host.writeOutput((eventWriter) => {
        const artifact = Object.assign({}, append ? undefined : details, {
          artifactId,
          parts: toParts(chunkContent),
        });
        eventWriter.markWorking();
        const storedId = eventWriter.writeChunk({ artifact, append, lastChunk }, scope.key);
        if (lastChunk) {
          this.openStreams?.delete(key);
        } else if (!append) {
          this.openStreams ??= new Map();
          this.openStreams.set(key, { key: idKey, epoch, result: storedId });
        }
        append = true;
      });
    if (isContentStream(content)) {
      await journal.runInScope(key, async () => {
        for await (const chunkContent of content) await writeChunk(chunkContent, false);
      });
    }
    // The end of a stream is known only after its last item is written, so an empty chunk marks it.
    const backpressure = writeChunk(isContentStream(content) ? '' : content, true);
    this.provisionalRecords.push({ key, epoch });
    await backpressure;
  }
}
