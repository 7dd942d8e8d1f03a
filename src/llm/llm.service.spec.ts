import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { LlmService } from './llm.service.js';

const RESPONSE = { id: 'resp_1', created_at: 1, model: 'gpt-5' };
const MESSAGE_ITEM = { type: 'message', id: 'msg_1' };
const START_EVENTS = [
  { type: 'response.created', response: RESPONSE },
  { type: 'response.in_progress', response: RESPONSE },
];

async function* generateAnswerEvents() {
  yield* START_EVENTS;
  yield { type: 'response.output_item.added', output_index: 0, item: MESSAGE_ITEM };
  yield { type: 'response.output_text.delta', item_id: MESSAGE_ITEM.id, delta: 'Hello' };
  yield { type: 'response.output_item.done', output_index: 0, item: MESSAGE_ITEM };
  yield { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } };
}

async function* generateFailureEvents(code, delayMs) {
  yield* START_EVENTS;
  await sleep(delayMs);
  const error = { code, message: `Failed with ${code}` };
  yield { type: 'response.failed', sequence_number: 2, response: { error } };
}

/** Runs a generation against a Responses API that replies with each of `eventStreams` in turn. */
function startGeneration(eventStreams, options) {
  const requests = [];
  const outboundHttp = {
    async request(_, { body, signal }) {
      const events = Readable.from(eventStreams[requests.length]);
      requests.push({ body: JSON.parse(body), signal });
      const chunks = events.map((event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`));
      return { statusCode: 200, headers: {}, body: chunks };
    },
  };
  const modelSettings = {
    api: 'openai-responses',
    baseUrl: 'http://127.0.0.1/v1',
    model: RESPONSE.model,
    files: [],
    options,
    retries: 1,
    timeoutMs: 30_000,
  };
  const service = new LlmService({ find: async () => modelSettings }, outboundHttp, {
    env: { BATON_MAX_TASK_BYTES: 1e6 },
  });
  const generation = service.generate(
    { model: 'model', transcript: [{ role: 'user', parts: [{ text: 'Hi' }] }] },
    { signal: new AbortController().signal, reserveUsage: async () => async () => {} },
  );
  return { generation, requests };
}

describe('LlmService with the Responses API', () => {
  // The AI SDK throws an error that arrives within 50 ms, and emits a later one as a stream part.
  describe.each([0, 200])('for an error %i ms after response.in_progress', (delayMs) => {
    test('retries a server error', async () => {
      const failure = generateFailureEvents('server_error', delayMs);
      const { generation } = startGeneration([failure, generateAnswerEvents()]);
      expect((await generation).text).toBe('Hello');
    });

    test.each(['insufficient_quota', 'invalid_prompt'])('does not retry %s', async (code) => {
      const { generation, requests } = startGeneration([generateFailureEvents(code, delayMs)]);
      await expect(generation).rejects.toThrow(`Failed with ${code}`);
      expect(requests).toHaveLength(1);
    });
  });

  test('aborts the request after an error event', async () => {
    const { generation, requests } = startGeneration([generateFailureEvents('invalid_prompt', 0)]);
    await expect(generation).rejects.toThrow();
    expect(requests[0].signal.aborted).toBe(true);
  });

  test.each([
    [{ reasoningEffort: 'low' }, { effort: 'low' }],
    [
      { reasoningEffort: 'low', reasoningSummary: 'auto' },
      { effort: 'low', summary: 'auto' },
    ],
  ])('sends the options %j as the reasoning field %j', async (options, expected) => {
    const { generation, requests } = startGeneration([generateAnswerEvents()], options);
    await generation;
    expect(requests[0].body.reasoning).toEqual(expected);
  });
});
