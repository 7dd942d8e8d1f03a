import { ChatDeltaCollector } from './chat-delta-collector.js';

/** Each delta is `[index, id, name, arguments]`. */
function collectToolCalls(deltas) {
  const collector = new ChatDeltaCollector();
  const { processChunk } = collector.createStreamExtractor();
  for (const [index, id, name, text] of deltas)
    processChunk({
      choices: [{ delta: { tool_calls: [{ index, id, function: { name, arguments: text } }] } }],
    });
  return collector.getToolCalls();
}

test.each([
  [
    'interleaved',
    [
      [0, 'a', 'f', ''],
      [1, 'b', 'f', '{"n"'],
      [0, null, null, '{"n":1}'],
      [1, null, null, ':2}'],
    ],
  ],
  [
    'complete, without IDs',
    [
      [0, null, 'f', '{"n":1}'],
      [0, null, 'f', '{"n":2}'],
    ],
  ],
  [
    'complete, with the same ID',
    [
      [0, 'a', 'f', '{"n":1}'],
      [0, 'a', 'f', '{"n":2}'],
    ],
  ],
  [
    'with the name in every delta',
    [
      [0, 'a', 'f', '{"n"'],
      [0, 'a', 'f', ':1}'],
      [0, 'a', 'f', ''],
      [0, 'b', 'f', '{"n"'],
      [0, '', 'f', ':2}'],
    ],
  ],
  [
    'with a new ID in every delta',
    [
      [null, 'a', 'f', '{"n"'],
      [null, 'b', '', ':1}'],
      [null, 'c', 'f', '{"n"'],
      [null, 'd', '', ':2}'],
    ],
  ],
  [
    'with the name last',
    [
      [0, 'a', null, '{"n":1}'],
      [0, null, 'f', ''],
      [1, 'b', 'f', '{"n":2}'],
    ],
  ],
])('separates two tool calls that arrive %s', (_, deltas) => {
  const calls = collectToolCalls(deltas);
  expect(calls.map(({ name, input }) => name + input)).toEqual(['f{"n":1}', 'f{"n":2}']);
  expect(new Set(calls.map(({ id }) => id)).size).toBe(2);
});
