import {
  buildMessage,
  getArtifactTexts,
  getState,
  getStatusText,
  getText,
} from '../../support/a2a-client.js';
import { createToolCallScript, LLM_APIS } from '../../support/mock-llm-provider.js';
import { useLlmFixture } from './llm-fixture.js';

const { baton, registerScriptedAgent } = useLlmFixture();
const uppercaseScript = createToolCallScript(['uppercase', { input: 'a' }]);

describe('tool calls', () => {
  test('do not prevent a direct reply', async () => {
    const config = { reply: true, tools: { agents: ['uppercase'] } };
    const { agent } = await registerScriptedAgent(uppercaseScript, config);
    const { message } = await agent.callMethod('SendMessage', { message: buildMessage() });
    expect(getText(message)).toBe('["A"]');
  });

  test('return an error to the model when they are invalid', async () => {
    const script = createToolCallScript(
      ['unknown'],
      ['uppercase', '{"input": '],
      ['uppercase', { input: 1 }],
    );
    const { agent } = await registerScriptedAgent(script, { tools: { agents: ['uppercase'] } });
    expect(JSON.parse(getArtifactTexts(await agent.sendMessage())[0])).toEqual([
      'There is no tool "unknown".',
      expect.stringMatching(/not JSON/),
      expect.stringMatching(/^input: .*expected string/),
    ]);
  });

  test.each([
    [{ maxSteps: 3 }, /3 steps \(maxSteps\)/, 3],
    [{ maxTokens: 200 }, /200 tokens \(maxTokens\)/, 2],
  ])('stop at the limit %j', async (limit, expectedError, expectedRequestCount) => {
    const script = [{ calls: [{ name: 'unknown' }] }];
    const { agent, requests } = await registerScriptedAgent(script, limit);
    expect(getStatusText(await agent.sendMessage())).toMatch(expectedError);
    expect(requests).toHaveLength(expectedRequestCount);
  });
});

describe('parallel askCaller calls', () => {
  let requests, firstTurn, secondTurn, finalTurn;
  beforeAll(async () => {
    const scripted = await registerScriptedAgent(
      createToolCallScript(
        ['askCaller', { question: 'Where?' }],
        ['askCaller', { question: 'When?' }],
      ),
    );
    requests = scripted.requests;
    firstTurn = await scripted.agent.sendMessage();
    secondTurn = await scripted.agent.sendMessage('Oslo', { taskId: firstTurn.id });
    finalTurn = await scripted.agent.sendMessage('May', { taskId: firstTurn.id });
  });

  test('ask one question per turn', () => {
    expect([getState(firstTurn), getStatusText(firstTurn)]).toEqual(['INPUT_REQUIRED', 'Where?']);
    expect(getStatusText(secondTurn)).toBe('When?');
  });

  test('return the answers as tool results', () => {
    expect(getArtifactTexts(finalTurn)).toEqual(['["Oslo","May"]']);
  });

  test('do not repeat a model request on resumption', () => {
    expect(requests).toHaveLength(2);
  });

  test('do not repeat a progress message on resumption', () => {
    const historyTexts = finalTurn.history.map(getText);
    expect(historyTexts.filter((text) => text === 'Calling askCaller')).toHaveLength(2);
  });
});

describe('a tool that requires approval', () => {
  let agent, requests, task;
  beforeAll(async () => {
    const tools = { agents: [{ agent: 'uppercase', approve: true }] };
    ({ agent, requests } = await registerScriptedAgent(uppercaseScript, { tools }));
  });
  beforeEach(async () => {
    task = await agent.sendMessage();
  });

  test('is described in the approval request', () => {
    expect(task.status.message.parts[1].data).toEqual({
      approve: { tool: 'uppercase', input: { input: 'a' } },
    });
  });

  test('does not run before the caller answers', async () => {
    expect(await baton.listChildTasks(task.id)).toEqual([]);
  });

  test('runs after an unconditional approval', async () => {
    const resumedTask = await agent.sendMessage('Yes.', { taskId: task.id });
    expect(getArtifactTexts(resumedTask)[0]).toMatch(/^\["A"\]$/);
    expect(await baton.listChildTasks(task.id)).toHaveLength(1);
  });

  test('does not run after a denial, whose reason the model receives', async () => {
    const resumedTask = await agent.sendMessage('No, not that', { taskId: task.id });
    expect(getArtifactTexts(resumedTask)[0]).toMatch(/did not approve.*No, not that/);
    expect(await baton.listChildTasks(task.id)).toHaveLength(0);
  });

  test.each(['Yes please', 'yes, but not that'])('is asked again after "%s"', async (answer) => {
    const resumedTask = await agent.sendMessage(answer, { taskId: task.id });
    expect(getState(resumedTask)).toBe('INPUT_REQUIRED');
    expect(resumedTask.status.message.parts).toEqual([
      { text: 'Answer yes or no. May I call uppercase with {"input":"a"}?' },
      task.status.message.parts[1],
    ]);
    expect(await baton.listChildTasks(task.id)).toHaveLength(0);
  });

  describe('after an ambiguous answer and an approval', () => {
    let finalTask;
    beforeEach(async () => {
      await agent.sendMessage('Yes please', { taskId: task.id });
      finalTask = await agent.sendMessage('yes', { taskId: task.id });
    });

    test('runs', () => {
      expect(getArtifactTexts(finalTask)).toEqual(['["A"]']);
    });

    test('leaves the questions and answers out of the conversation memory', async () => {
      await agent.sendMessage('Next', { contextId: task.contextId });
      expect(requests.at(-1).userTexts).toEqual(['hello', 'Next']);
      expect(requests.at(-1).rawBody).not.toContain('May I call');
    });
  });
});

describe("an operator's retry", () => {
  async function retryTask(agent, { id }) {
    const { body } = await baton.callAdminApi('POST', `tasks/${id}/retry`, {});
    return agent.waitUntilSettled(body.id);
  }

  describe('after an approved tool call and a failed response', () => {
    let requests, retry;
    beforeAll(async () => {
      const script = [
        { text: 'Let me check.', calls: [{ name: 'uppercase', input: { input: 'a' } }] },
        { text: 'Half of', finish: 'none' },
        'Done.',
      ];
      const tools = { agents: [{ agent: 'uppercase', approve: true }] };
      const { agent, ...scripted } = await registerScriptedAgent(script, { tools });
      requests = scripted.requests;
      const { id: taskId } = await agent.sendMessage();
      retry = await retryTask(agent, await agent.sendMessage('yes', { taskId }));
    });

    test('completes with only the final answer, without another approval', () => {
      expect([getState(retry), getArtifactTexts(retry)]).toEqual(['COMPLETED', ['Done.']]);
    });

    test('repeats only the failed model request', () => {
      expect(requests.map(({ toolResults }) => toolResults)).toEqual([[], ['A'], ['A']]);
    });

    test('does not repeat the tool call', async () => {
      expect(await baton.listChildTasks(retry.id)).toEqual([]);
    });
  });

  test('asks again for the approval of a tool call that failed the task', async () => {
    const child = await registerScriptedAgent(['Child answer.']);
    const tools = { agents: [{ agent: child.agent.slug, approve: true }] };
    const script = createToolCallScript([child.agent.slug.slice(0, 30), { input: 'a' }]);
    const { agent, requests } = await registerScriptedAgent(script, { tools });
    const client = await baton.createClient();
    const clientAgent = agent.withKey(client.key);
    const { id: taskId } = await clientAgent.sendMessage();
    await baton.putResource(`budgets/${client.id}`, { tokens: 0 });
    const task = await clientAgent.sendMessage('yes', { taskId });
    await baton.callAdminApi('DELETE', `budgets/${client.id}`);
    const retry = await retryTask(clientAgent, task);
    const approvedRetry = await clientAgent.sendMessage('yes', { taskId: retry.id });
    expect(getArtifactTexts(approvedRetry)).toEqual(['["Child answer."]']);
    expect(requests).toHaveLength(2);
  });

  test('requests a new response if none matched the schema', async () => {
    const schema = { type: 'object', required: ['n'] };
    const { agent } = await registerScriptedAgent(['{}', '{}', '{}', '{"n": 1}'], { schema });
    const retry = await retryTask(agent, await agent.sendMessage());
    expect(retry.artifacts).toMatchObject([{ parts: [{ data: { n: 1 } }] }]);
  });
});

describe('exact values', () => {
  const ORDER_ID = '9100000000000000123';
  const DATA_JSON = `{"order":${ORDER_ID},"__proto__":{"admin":true}}`;
  const getTaskJson = async (agent, { id }) =>
    (await agent.sendRpcRequest('GetTask', { id })).text();
  beforeAll(() =>
    baton.registerInlineAgent(
      (turn) => turn.artifact('data', { data: turn.input.data[0] }),
      {},
      'mirror',
    ),
  );

  describe.each(LLM_APIS)('in a tool call of the %s API', (api) => {
    const inputJson = `{"input":"a","data":${DATA_JSON}}`;
    let requests, question, taskJson;
    beforeAll(async () => {
      const script = [{ calls: [{ name: 'mirror', input: inputJson }] }, 'Done.'];
      const tools = { agents: [{ agent: 'mirror', approve: true }] };
      const { agent, ...scripted } = await registerScriptedAgent(script, { tools }, { api });
      requests = scripted.requests;
      const task = await agent.sendMessage();
      question = task.status.message;
      taskJson = await getTaskJson(agent, await agent.sendMessage('yes', { taskId: task.id }));
    });

    test('are shown in the approval request', () => {
      expect(question.parts[0].text).toBe(`May I call mirror with ${inputJson}? Answer yes or no.`);
      expect(taskJson).toContain(`{"approve":{"tool":"mirror","input":${inputJson}}}`);
    });

    test('are reported as progress', () => {
      expect(taskJson).toContain(`"state":"started","input":${inputJson}`);
    });

    test('reach the agent and return in its result', () => {
      expect(requests[1].toolResults).toEqual([DATA_JSON]);
    });

    test('are sent back to the model', () => {
      const expected = api === 'anthropic' ? inputJson : JSON.stringify(inputJson);
      expect(requests[1].rawBody).toContain(expected);
    });
  });

  test('in a data part reach the model', async () => {
    const { agent, requests } = await registerScriptedAgent(['Seen.']);
    await agent.sendMessage({ parts: [{ data: { order: JSON.rawJSON(ORDER_ID) } }] });
    expect(requests[0].userTexts).toEqual([`{"order":${ORDER_ID}}`]);
  });

  test("in a model's options reach the provider", async () => {
    const options = { seed: JSON.rawJSON(ORDER_ID) };
    const { agent, requests } = await registerScriptedAgent(['Hi.'], {}, { options });
    await agent.sendMessage();
    expect(requests[0].rawBody).toContain(`"seed":${ORDER_ID}`);
  });

  test('in structured output are validated and returned', async () => {
    const order = { type: 'integer', maximum: JSON.rawJSON(ORDER_ID) };
    const script = ['{"order":9100000000000000124}', `{"order":${ORDER_ID}}`];
    const schema = { type: 'object', properties: { order } };
    const { agent, requests } = await registerScriptedAgent(script, { schema });
    const taskJson = await getTaskJson(agent, await agent.sendMessage());
    expect(taskJson).toContain(`"data":{"order":${ORDER_ID}}`);
    expect(requests[1].userTexts.at(-1)).toContain(`data/order must be <= ${ORDER_ID}`);
  });

  test('fail the task if the Anthropic API does not stream the arguments as text', async () => {
    const input = { order: JSON.rawJSON(ORDER_ID) };
    const message = { id: 'msg', model: 'm', usage: { input_tokens: 1 } };
    const content_block = { type: 'tool_use', id: 'toolu', name: 'mirror', input };
    const events = [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
      { type: 'message_stop' },
    ];
    const { agent } = await registerScriptedAgent([{ events }, 'Done.'], {}, { api: 'anthropic' });
    expect(getStatusText(await agent.sendMessage())).toMatch(/field "order".*rounded/);
  });

  test("leave the JSON Schema of an agent tool's data an object", async () => {
    const { agent, requests } = await registerScriptedAgent(['Hi.'], {
      tools: { agents: ['mirror'] },
    });
    await agent.sendMessage();
    expect(requests[0].tools[0].parameters.properties.data.anyOf).toMatchObject([
      { type: 'object' },
      { type: 'null' },
    ]);
  });
});

describe('structured output', () => {
  const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };

  describe('with a valid response after two invalid ones', () => {
    let requests, task;
    beforeAll(async () => {
      const script = ['Sure!', '{"n": "1"}', '```json\n{"n": 1}\n```'];
      const scripted = await registerScriptedAgent(script, { schema, ask: false });
      requests = scripted.requests;
      task = await scripted.agent.sendMessage();
    });

    test('returns the valid response as a data part', () => {
      expect(task.artifacts).toMatchObject([{ parts: [{ data: { n: 1 } }] }]);
    });

    test('sends the schema as response_format', () => {
      expect(requests[0].body.response_format.json_schema.schema).toEqual(schema);
    });

    test('sends the validation error to the model', () => {
      expect(requests[2].userTexts.at(-1)).toMatch(/n must be integer/);
    });
  });

  test('fails the task if no response matches the schema', async () => {
    const { agent } = await registerScriptedAgent(['{}'], { schema });
    expect(getStatusText(await agent.sendMessage())).toMatch(
      /does not match the schema.*required property 'n'/,
    );
  });

  test('rejects an invalid schema at registration', async () => {
    await expect(registerScriptedAgent(['{}'], { schema: { type: 'thing' } })).rejects.toThrow(
      /config.schema: is not a JSON Schema/,
    );
  });
});
