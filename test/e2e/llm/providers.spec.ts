import { setTimeout as sleep } from 'node:timers/promises';
import { getArtifactTexts, getState, getStatusText, getText } from '../../support/a2a-client.js';
import { LLM_APIS } from '../../support/mock-llm-provider.js';
import { assembleArtifactTexts, summarizeEvents } from '../../support/sse-reader.js';
import { MODEL_API_KEY } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useLlmFixture } from './llm-fixture.js';

const { baton, llmProvider, registerScriptedAgent } = useLlmFixture();

async function* generateStalledText() {
  yield 'Half ';
  await new Promise(() => {});
}

async function* generateInterruptedText() {
  yield 'Half ';
  await sleep(50);
  throw new Error('Simulated connection reset');
}

describe.each(LLM_APIS)('the %s API', (api) => {
  const registerAgent = (script, config) => registerScriptedAgent(script, config, { api });

  describe('a text response', () => {
    let agent, requests, events;
    beforeAll(async () => {
      ({ agent, requests } = await registerAgent(['Tidal power \0 works.']));
      events = await (await agent.streamMessage('Does it work?')).readAllEvents();
    });

    test('is streamed as artifact chunks', () => {
      expect(summarizeEvents(events)).toEqual([
        'task SUBMITTED',
        'WORKING',
        ...['Tidal ', 'power ', '\0 ', 'works.', ''].map((text) => `chunk ${text}`),
        'COMPLETED',
      ]);
    });

    test('is stored as an artifact', async () => {
      const task = await agent.getTask(events[0].task.id);
      expect(getArtifactTexts(task)).toEqual(['Tidal power \0 works.']);
    });

    test('is requested with the instructions as the system prompt', () => {
      expect(requests).toMatchObject([{ system: 'Be brief.', userTexts: ['Does it work?'] }]);
    });

    test('is requested with the API key', () => {
      expect(JSON.stringify(requests[0].headers)).toContain(MODEL_API_KEY);
    });
  });

  describe('a response with tool calls', () => {
    let agent, requests, events;
    beforeAll(async () => {
      const calls = ['a', 'b'].map((input) => ({ name: 'uppercase', input: { input } }));
      const script = [{ text: 'Let me check.', reasoning: 'opaque-reasoning', calls }, 'Done.'];
      ({ agent, requests } = await registerAgent(script, { tools: { agents: ['uppercase'] } }));
      events = await (await agent.streamMessage()).readAllEvents();
    });

    test('is replaced by the final response in the artifact', () => {
      expect(assembleArtifactTexts(events)).toEqual(['Done.']);
    });

    test('is followed by a request with the tool results', () => {
      expect(requests[1].toolResults).toEqual(['A', 'B']);
    });

    test('has its reasoning returned to the provider', () => {
      expect(JSON.stringify(requests[1].body)).toContain('opaque-reasoning');
    });

    test('is reported in the task history', async () => {
      const { history } = await agent.getTask(events[0].task.id);
      expect(history.map(getText)).toEqual(
        expect.arrayContaining(['Calling uppercase', 'uppercase completed']),
      );
    });
  });

  test('encodes every kind of message part in the request', async () => {
    const { agent, requests } = await registerAgent(['Seen.']);
    const csvBase64 = Buffer.from('\uFEFFé,2').toString('base64');
    const parts = [
      { text: 'Look' },
      { data: { price: 40 } },
      { raw: btoa('PNG-bytes'), mediaType: 'image/png' },
      { raw: btoa('PDF-bytes'), mediaType: 'application/pdf', filename: 'a.pdf' },
      { raw: csvBase64, mediaType: 'text/csv', filename: 'a.csv' },
    ];
    expect(getState(await agent.sendMessage({ parts }))).toBe('COMPLETED');
    expect(requests[0].userTexts[0]).toBe(
      'Look\n{"price":40}\nThe content of "a.csv" (text/csv):\né,2',
    );
    for (const bytes of ['PNG-bytes', 'PDF-bytes'])
      expect(JSON.stringify(requests[0].body)).toContain(btoa(bytes));
  });

  test.each([
    [
      'an invalid API key',
      { status: 401, message: `Incorrect key ${MODEL_API_KEY}, or sk-mo***ests` },
      /401: Incorrect key \[secret\], or \[secret\]/,
    ],
    [
      'a context overflow',
      { status: 400, message: 'prompt is too long' },
      /400: prompt is too long/,
    ],
    ['a content filter', { text: 'Well', finish: 'filter' }, /content filter/],
    ['the output token limit', { text: 'Well', finish: 'length' }, /maxOutputTokens/],
    ['a stream that ends early', { text: 'Well', finish: 'none' }, /cut short/],
    ['a connection reset', { text: generateInterruptedText() }, /cut short/],
  ])('fails the task on %s, with a redacted error', async (_, reply, expectedError) => {
    const { agent, requests } = await registerAgent([reply]);
    const task = await agent.sendMessage();
    expect(getState(task)).toBe('FAILED');
    expect(getStatusText(task)).toMatch(expectedError);
    expect(requests).toHaveLength(1);
    expect(JSON.stringify(task) + baton.apiNode.output).not.toContain(MODEL_API_KEY);
  });

  test('retries a rate-limited request after Retry-After', async () => {
    const script = [{ status: 429, headers: { 'retry-after': '1' } }, 'Now.'];
    const { agent, requests } = await registerAgent(script);
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['Now.']);
    expect(requests[1].receivedAt - requests[0].receivedAt).toBeGreaterThanOrEqual(990);
  });

  describe('cancellation during a response', () => {
    let requests, taskId;
    beforeAll(async () => {
      const scripted = await registerAgent(() => ({ text: generateStalledText() }));
      requests = scripted.requests;
      const stream = await scripted.agent.streamMessage();
      ({ taskId } = (await stream.readUntil((event) => event.artifactUpdate)).artifactUpdate);
      await scripted.agent.cancelTask(taskId);
    });

    test('aborts the request', async () => {
      await waitUntil(() => requests[0].closed);
    });

    test('records the tokens used so far', async () => {
      const getUsage = async () =>
        (await baton.callAdminApi('GET', `tasks/${taskId}`)).body.usage.own;
      await waitUntil(async () => (await getUsage()).outputTokens > 0);
      expect((await getUsage()).inputTokens).toBeGreaterThan(0);
    });
  });
});

describe('OpenAI-compatible servers', () => {
  const calls = ['a', 'b', 'c'].map((input) => ({
    name: 'uppercase',
    input: { input },
    extra: { extra_content: { google: { thought_signature: `sign-${input}` } } },
  }));

  describe.each([
    ['index 0', () => 0],
    ['no index', () => undefined],
  ])('parallel tool calls with %s under finish_reason "stop"', (_, mapCallIndex) => {
    let requests, task;
    beforeAll(async () => {
      const script = [{ calls, mapCallIndex, finish: 'stop' }, 'Done.'];
      const scripted = await registerScriptedAgent(script, { tools: { agents: ['uppercase'] } });
      requests = scripted.requests;
      task = await scripted.agent.sendMessage();
    });

    test('are all executed', () => {
      expect(getArtifactTexts(task)).toEqual(['Done.']);
      expect(requests[1].toolResults).toEqual(['A', 'B', 'C']);
    });

    test('keep their provider-specific fields in the next request', () => {
      expect(requests[1].body.messages[2].tool_calls).toMatchObject(
        calls.map(({ extra }) => extra),
      );
    });
  });

  test.each(['abort', 'model_length', 'content_filter: PROHIBITED_CONTENT'])(
    'reports the finish_reason "%s" as an error',
    async (finish) => {
      const { agent } = await registerScriptedAgent([{ text: 'Half of', finish }]);
      expect(getStatusText(await agent.sendMessage())).toContain(`(${finish})`);
    },
  );

  test('supports the request format of Azure OpenAI', async () => {
    const { slug, baseUrl, requests } = llmProvider.addModel(['Hi.']);
    const headers = { 'api-key': 'azure' };
    const model = { api: 'openai-chat', baseUrl: `${baseUrl}/?api-version=1`, model: 'm', headers };
    await baton.putResource(`models/${slug}`, model);
    await (await baton.registerLlmAgent({ model: slug })).sendMessage();
    expect(requests[0]).toMatchObject({
      url: expect.stringMatching(/v1\/chat\/completions\?api-version=1$/),
      headers,
    });
  });
});

describe('the fallback model', () => {
  let fallback;
  beforeAll(async () => {
    const script = ['From the fallback.'];
    fallback = (await baton.registerModel(llmProvider, script, { api: 'anthropic' })).slug;
  });

  test.each([
    ['HTTP 500', { status: 500 }],
    ['a stream that ends early', { text: 'Half', finish: 'none' }],
  ])('provides the whole response after %s', async (_, reply) => {
    const { agent } = await registerScriptedAgent([reply], { fallback }, { retries: 0 });
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['From the fallback.']);
  });

  test('is not used after a content filter error', async () => {
    const { agent } = await registerScriptedAgent([{ finish: 'filter' }], { fallback });
    expect(getStatusText(await agent.sendMessage())).toMatch(/content filter/);
  });
});

describe('the idle timeout', () => {
  test('fails the task when the provider sends nothing for timeoutMs', async () => {
    const script = () => ({ text: generateStalledText() });
    const { agent } = await registerScriptedAgent(script, {}, { timeoutMs: 200 });
    expect(getStatusText(await agent.sendMessage())).toMatch(
      /no data was received within timeoutMs \(200 ms\)/,
    );
  });
});
