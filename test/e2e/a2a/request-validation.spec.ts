import { buildMessage, getState, getStatusText } from '../../support/a2a-client.js';
import { createEventPublisher } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster({
  BATON_MAX_TASK_BYTES: '8000000',
  BATON_MAX_BUFFER_BYTES: '2000000',
});
let agent;
beforeAll(async () => (agent = await baton.registerModuleAgent('task-echo.mjs')));

describe('params', () => {
  const buildSendCall = (fields) => ['SendMessage', { message: buildMessage(fields) }];

  test.each([
    ['message', 'SendMessage', {}],
    ['message.messageId', ...buildSendCall({ messageId: undefined })],
    ['message.messageId', ...buildSendCall({ messageId: 'x'.repeat(1025) })],
    ['message.role', ...buildSendCall({ role: 'user' })],
    ['message.parts', ...buildSendCall({ parts: [] })],
    ['message.parts[0]', ...buildSendCall({ parts: [{ text: 'a', url: 'https://a.example' }] })],
    ['message.parts[1].raw', ...buildSendCall({ parts: [{ text: 'a' }, { raw: 'not base64!' }] })],
    ['message.contextId', ...buildSendCall({ contextId: 'a\0b' })],
    ['message.metadata', ...buildSendCall({ metadata: [] })],
    ['id', 'GetTask', {}],
    ['historyLength', 'GetTask', { id: 'x', historyLength: -1 }],
    ['pageSize', 'ListTasks', { pageSize: 101 }],
    ['pageToken', 'ListTasks', { pageToken: 'junk' }],
    ['status', 'ListTasks', { status: 'done' }],
    ['statusTimestampAfter', 'ListTasks', { statusTimestampAfter: 'yesterday' }],
    ['params', 'GetTask', ['x']],
  ])('returns -32602 with a field violation for an invalid %s', async (field, method, params) => {
    const error = await agent.callMethod(method, params).catch((error) => error);
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(`${field}: `) });
    expect(error.data.at(-1).fieldViolations[0].field).toBe(field);
  });

  test("accepts ProtoJSON's alternative encodings", async () => {
    const parts = [{ text: 'a', media_type: 'text/plain', raw: null, data: null, future: 1 }];
    const message = { message_id: 'snake', role: 1, task_id: '', parts };
    const { task } = await agent.callMethod('SendMessage', { message });
    expect(task.history[0].parts).toEqual([{ text: 'a', mediaType: 'text/plain' }]);
  });
});

describe('the JSON-RPC envelope', () => {
  test.each([
    ['{"jsonrpc": ', -32700],
    ['[]', -32600],
    ['{"jsonrpc":"1.0","id":1,"method":"GetTask"}', -32600],
    ['{"jsonrpc":"2.0","id":{},"method":"GetTask"}', -32600],
    ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', -32601],
  ])('rejects %s with %i', async (body, code) => {
    expect((await (await agent.postBody(body)).json()).error.code).toBe(code);
  });

  test('ignores a byte order mark', async () => {
    const params = { message: buildMessage('a') };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 'x', method: 'SendMessage', params });
    const { id, result } = await (await agent.postBody(`\ufeff${body}`)).json();
    expect(id).toBe('x');
    expect(result.task.history[0].parts).toEqual([{ text: 'a' }]);
  });
});

describe('request size limits', () => {
  test('returns 413 for a body larger than BATON_MAX_REQUEST_BYTES', async () => {
    await expect(agent.sendMessage('x'.repeat(21 * 1024 * 1024))).rejects.toMatchObject({
      status: 413,
      message: expect.stringContaining('BATON_MAX_REQUEST_BYTES'),
    });
  });

  test('rejects a message larger than BATON_MAX_TASK_BYTES', async () => {
    await expect(agent.sendMessage('x'.repeat(9_000_000))).rejects.toThrow('BATON_MAX_TASK_BYTES');
  });

  test('rejects an ID longer than BATON_MAX_ID_BYTES', async () => {
    await expect(agent.getTask('x'.repeat(2000))).rejects.toThrow('BATON_MAX_ID_BYTES');
  });

  test('rejects a body nested deeper than BATON_MAX_JSON_DEPTH', async () => {
    const { error } = await (await agent.postBody('['.repeat(5_000_000))).json();
    expect(error.message).toContain('BATON_MAX_JSON_DEPTH');
  });

  test('does not count brackets inside a string toward the depth', async () => {
    expect(getState(await agent.sendMessage('['.repeat(1000)))).toBe('COMPLETED');
  });
});

describe('output size limits', () => {
  test('fails a task whose output exceeds BATON_MAX_TASK_BYTES', async () => {
    const unboundedAgent = await baton.registerInlineAgent((turn) => {
      function* generateChunks() {
        for (;;) yield 'x'.repeat(10_000);
      }
      return turn.artifact('unbounded', generateChunks());
    });
    expect(getStatusText(await unboundedAgent.sendMessage())).toContain('BATON_MAX_TASK_BYTES');
  });

  test('fails a task whose unwritten events exceed BATON_MAX_BUFFER_BYTES', async () => {
    const burstAgent = await baton.registerExecutorAgent((context, eventBus) => {
      const publisher = createEventPublisher(context, eventBus);
      for (let index = 0; index < 300; index++)
        publisher.publishChunk('a', 'x'.repeat(10_000), true);
      publisher.publishStatus('COMPLETED');
    });
    expect(getStatusText(await burstAgent.sendMessage())).toContain('BATON_MAX_BUFFER_BYTES');
  });
});
