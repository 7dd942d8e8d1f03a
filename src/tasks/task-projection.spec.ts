import * as fc from 'fast-check';
import { projectTask } from './task-projection.js';

const task = { id: 't', contextId: 'c' };
const firstEvent = {
  type: 'message',
  at: '0',
  message: { messageId: 'm', parts: [] },
  request: {},
};

const chunkEventsArbitrary = fc.array(
  fc
    .tuple(fc.constantFrom('a', 'b', '__proto__'), fc.string(), fc.boolean())
    .map(([artifactId, text, append]) => ({
      type: 'chunk',
      artifact: { artifactId, parts: [{ text }] },
      append,
    })),
);

describe('projectTask', () => {
  test('builds an artifact from its last chunk without append and the chunks after it', () => {
    const property = fc.property(chunkEventsArbitrary, (events) => {
      const { artifacts = [] } = projectTask(task, [firstEvent, ...events]);
      const ids = [...new Set(events.map((event) => event.artifact.artifactId))];
      const expected = ids.map((id) => {
        const chunks = events.filter((event) => event.artifact.artifactId === id);
        const startIndex = Math.max(
          0,
          chunks.findLastIndex((event) => !event.append),
        );
        return chunks.slice(startIndex).flatMap((event) => event.artifact.parts);
      });
      expect(artifacts.map((artifact) => artifact.parts)).toEqual(expected);
    });
    fc.assert(property, { seed: 1 });
  });

  test('does not mutate the events', () => {
    const property = fc.property(chunkEventsArbitrary, (events) => {
      const originalJson = JSON.stringify(events);
      projectTask(task, [firstEvent, ...events]);
      expect(JSON.stringify(events)).toBe(originalJson);
    });
    fc.assert(property, { seed: 1 });
  });

  test('merges metadata, and treats __proto__ as an ordinary key', () => {
    const createMetadataEvent = (json) => ({
      type: 'status',
      at: '1',
      state: 'TASK_STATE_WORKING',
      metadata: JSON.parse(json),
    });
    const { metadata } = projectTask(task, [
      firstEvent,
      createMetadataEvent('{"a":1,"b":1}'),
      createMetadataEvent('{"b":2,"__proto__":3}'),
    ]);
    expect(JSON.stringify(metadata)).toBe('{"a":1,"b":2,"__proto__":3}');
  });
});
