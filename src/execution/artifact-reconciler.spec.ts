import * as fc from 'fast-check';
import { projectTask } from '../tasks/task-projection.js';
import { ArtifactReconciler } from './artifact-reconciler.js';

const MESSAGE_EVENT = {
  type: 'message',
  at: '0',
  message: { messageId: 'm', parts: [] },
  request: {},
};

const toEvents = (chunks) => chunks.map((chunk) => ({ type: 'chunk', ...chunk }));

const createChunksArbitrary = (...artifactIds) =>
  fc.array(
    fc
      .tuple(fc.constantFrom(...artifactIds), fc.string({ minLength: 1 }), fc.boolean())
      .map(([artifactId, text, append]) => ({
        artifact: { artifactId, parts: [{ text }] },
        append,
      })),
    { maxLength: 8 },
  );

function listArtifactContents(events) {
  const { artifacts = [] } = projectTask({ id: 't', contextId: 'c' }, events);
  return artifacts
    .filter((artifact) => !artifact.metadata?.superseded)
    .map((artifact) => JSON.stringify(artifact.parts))
    .sort();
}

describe('ArtifactReconciler', () => {
  test('leaves a task with the same artifacts as if no run had been interrupted', () => {
    const runChunks = createChunksArbitrary('old', 'a', 'b', 'c', 'd');
    const property = fc.property(
      createChunksArbitrary('old', 'other'),
      fc.array(runChunks, { maxLength: 3 }),
      runChunks,
      (previousTurn, interruptedRuns, finalRun) => {
        const initialEvents = [MESSAGE_EVENT, ...toEvents(previousTurn), MESSAGE_EVENT];
        const events = [...initialEvents];
        for (const run of [...interruptedRuns, finalRun]) {
          const reconciler = ArtifactReconciler.create(events, () => false);
          events.push(...toEvents(reconciler?.rollbackChunks ?? []));
          events.push(...toEvents(run.map((chunk) => reconciler?.remapChunk(chunk) ?? chunk)));
          if (run === finalRun) events.push(...toEvents(reconciler?.buildTombstoneChunks() ?? []));
        }
        const expected = listArtifactContents([...initialEvents, ...toEvents(finalRun)]);
        expect(listArtifactContents(events)).toEqual(expected);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
