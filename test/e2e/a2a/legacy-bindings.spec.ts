import { buildMessage } from '../../support/a2a-client.js';
import { FIXTURE_EXTENSION_URI, registerFixtureAgent } from '../../support/fixture-agent.js';
import {
  BINDINGS,
  buildLegacySendRequest,
  createLegacySdkClient,
} from '../../support/sdk-client.js';
import { SseReader } from '../../support/sse-reader.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';

/** A request without the `A2A-Version` header is an A2A 0.3 request. */
const LEGACY_HEADERS = { 'A2A-Version': undefined };

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1', BATON_DEFAULT_AGENT: 'fixture' });
const receiver = useWebhookReceiver();
let agent;
beforeAll(async () => (agent = await registerFixtureAgent(baton)));

describe.each(BINDINGS)('A2A 0.3 SDK client over %s', (binding) => {
  let client;
  const sendMessage = (...args) => client.sendMessage(buildLegacySendRequest(...args));
  const streamMessage = (...args) =>
    Array.fromAsync(client.sendMessageStream(buildLegacySendRequest(...args)));
  beforeAll(async () => (client = await createLegacySdkClient(baton.url, ADMIN_KEY, binding)));

  describe('a message with every part type', () => {
    const parts = [
      { kind: 'text', text: 'é' },
      { kind: 'data', data: { list: [1, true] } },
      { kind: 'file', file: { bytes: btoa('bytes'), mimeType: 'a/b' } },
      { kind: 'file', file: { uri: 'https://files.example/a', mimeType: 'a/b' } },
    ];
    let task;
    beforeAll(async () => (task = await sendMessage(parts)));

    test('round-trips unchanged', () => {
      expect(task).toMatchObject({
        status: { state: 'completed' },
        artifacts: [{ parts }],
        history: [{ parts }],
      });
    });

    test('is returned identically by tasks/get', async () => {
      expect(await client.getTask({ id: task.id })).toEqual(task);
    });

    test('is converted for a 1.0 client', async () => {
      const { artifacts } = await agent.getTask(task.id);
      expect(artifacts[0].parts[2]).toEqual({ raw: btoa('bytes'), mediaType: 'a/b' });
    });
  });

  describe('messaging', () => {
    test('wraps 1.0 data that is not an object', async () => {
      const { id } = await agent.sendMessage({ parts: [{ data: null }, { data: [1] }] });
      const { parts } = (await client.getTask({ id })).artifacts[0];
      // The 0.3 SDK decodes protobuf's null as 0.
      const decodedNull = binding === 'GRPC' ? 0 : null;
      expect(parts.map((part) => part.data)).toEqual([{ value: decodedNull }, { value: [1] }]);
    });

    test('activates the extensions in X-A2A-Extensions', async () => {
      const serviceParameters = { 'X-A2A-Extensions': FIXTURE_EXTENSION_URI };
      const reply = await client.sendMessage(buildLegacySendRequest('reply'), {
        serviceParameters,
      });
      expect(reply).toMatchObject({
        kind: 'message',
        parts: [{ text: `0.3 ${FIXTURE_EXTENSION_URI}` }],
      });
    });

    test('ends the stream of each turn with a final event', async () => {
      const firstTurn = await streamMessage('ask');
      const secondTurn = await streamMessage('this', { taskId: firstTurn[0].id });
      expect(firstTurn).toMatchObject([
        { kind: 'task' },
        { status: { state: 'input-required' }, final: true },
      ]);
      expect(secondTurn).toMatchObject([
        { kind: 'task' },
        { kind: 'artifact-update' },
        { final: true },
      ]);
    });

    test('delivers a cancellation to a subscriber as a final event', async () => {
      const { id } = await sendMessage(`wait ${binding}`, {}, { blocking: false });
      const stream = client.resubscribeTask({ id });
      expect((await stream.next()).value.id).toBe(id);
      expect((await client.cancelTask({ id })).status.state).toBe('canceled');
      expect((await Array.fromAsync(stream)).at(-1)).toMatchObject({
        status: { state: 'canceled' },
        final: true,
      });
    });
  });

  describe('push notification configs', () => {
    let id, endpoint, input, created;
    beforeEach(async () => {
      ({ id } = await sendMessage('ask'));
      endpoint = receiver.createEndpoint();
      const authentication = { schemes: ['Bearer'], credentials: 'c' };
      const pushNotificationConfig = {
        id: 'config',
        url: endpoint.url,
        token: 't',
        authentication,
      };
      input = { taskId: id, pushNotificationConfig };
      created = await client.setTaskPushNotificationConfig(input);
    });

    test('stores a created config', async () => {
      const configRef = { id, pushNotificationConfigId: 'config' };
      expect(created).toEqual(input);
      expect(await client.getTaskPushNotificationConfig(configRef)).toEqual(input);
      expect(await client.listTaskPushNotificationConfig({ id })).toEqual([input]);
    });

    test('delivers 0.3 payloads when the task continues over 1.0', async () => {
      await agent.sendMessage('go', { taskId: id });
      await endpoint.waitForCompletion();
      const states = endpoint.payloads.map((task) => task.status.state);
      expect(states).toEqual(['input-required', 'working', 'completed']);
      expect(endpoint.payloads[2]).toMatchObject({
        kind: 'task',
        artifacts: [{ parts: [{ kind: 'text', text: 'go' }] }],
      });
      expect(endpoint.requests[0].headers['content-type']).toBe('application/json');
    });

    test('deletes a config', async () => {
      await client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId: 'config' });
      expect(await client.listTaskPushNotificationConfig({ id })).toEqual([]);
    });
  });

  describe('the extended card', () => {
    test('includes the authenticatedOnly skills', async () => {
      expect((await client.getAgentCard()).skills.map(({ id }) => id)).toEqual(['open', 'staff']);
    });
  });

  describe('errors', () => {
    let id;
    beforeAll(async () => ({ id } = await sendMessage('one')));

    test('rejects an unknown task ID', async () => {
      await expect(client.getTask({ id: 'none' })).rejects.toThrow(/not found/i);
    });

    test('rejects canceling a completed task', async () => {
      await expect(client.cancelTask({ id })).rejects.toThrow(
        /already completed|cannot be canceled/,
      );
    });

    test('rejects subscribing to a completed task', async () => {
      await expect(Array.fromAsync(client.resubscribeTask({ id }))).rejects.toThrow(
        /already completed|not supported/,
      );
    });

    test('names the field that fails validation', async () => {
      await expect(sendMessage('x', { messageId: '' })).rejects.toThrow('message.messageId');
    });

    test('rejects an invalid API key', async () => {
      const invalidClient = await createLegacySdkClient(baton.url, 'wrong', binding);
      await expect(invalidClient.getTask({ id })).rejects.toThrow('API key is not valid');
    });
  });
});

describe('A2A 0.3 gRPC binding', () => {
  test('selects the agent by the baton-agent metadata', async () => {
    const { slug } = await baton.registerInlineAgent((turn) => turn.reply('selected'));
    const client = await createLegacySdkClient(baton.url, ADMIN_KEY, 'GRPC', {
      'baton-agent': slug,
    });
    expect((await client.sendMessage(buildLegacySendRequest('x'))).parts[0].text).toBe('selected');
  });
});

describe('A2A 0.3 JSON-RPC binding', () => {
  test('blocks when the configuration omits blocking', async () => {
    const request = buildLegacySendRequest('x', {}, { acceptedOutputModes: ['text/plain'] });
    const task = await agent.callMethod('message/send', request, LEGACY_HEADERS);
    expect(task.status.state).toBe('completed');
  });

  test('resumes a stream from Last-Event-ID', async () => {
    const { id } = await agent.sendMessage();
    const headers = { ...LEGACY_HEADERS, 'Last-Event-ID': '2' };
    const stream = await agent.openStream('tasks/resubscribe', { id }, headers);
    await stream.readAllEvents();
    expect(stream.eventIds).toEqual([2, 3, 4]);
  });

  test.each([
    ['message/send', { message: { role: 'user', parts: [] } }, 'message.messageId'],
    ['message/send', buildLegacySendRequest([{ kind: 'file' }]), 'params'],
    [
      'message/stream',
      buildLegacySendRequest([{ kind: 'text', text: 5 }]),
      'message.parts[0].text',
    ],
    ['message/stream', { message: buildMessage() }, 'message.role'],
    ['tasks/get', {}, 'id: is required'],
    ['tasks/pushNotificationConfig/set', { taskId: 'x' }, 'params'],
  ])('returns -32602 for invalid %s params (case %#)', async (method, params, expectedMessage) => {
    const body = await (await agent.sendRpcRequest(method, params, LEGACY_HEADERS)).text();
    const { error } = JSON.parse(body.replace('event: error\ndata: ', ''));
    expect(error).toMatchObject({
      code: -32602,
      message: expect.stringContaining(expectedMessage),
    });
  });
});

describe('A2A 0.3 REST binding', () => {
  const postJson = (path, body) =>
    agent.fetchPath(path, { method: 'POST', headers: LEGACY_HEADERS, body: JSON.stringify(body) });

  test('resumes a stream from Last-Event-ID', async () => {
    const { id } = await agent.sendMessage();
    const headers = { ...LEGACY_HEADERS, 'Last-Event-ID': '2' };
    const stream = new SseReader(await agent.fetchPath(`v1/tasks/${id}:subscribe`, { headers }));
    await stream.readAllEvents();
    expect(stream.eventIds).toEqual([2, 3, 4]);
  });

  test('returns 400 for an invalid body', async () => {
    expect((await postJson('v1/message:send', { message: { content: [null] } })).status).toBe(400);
  });

  test('returns 404 for an unknown path', async () => {
    expect((await postJson('v1/nothing', {})).status).toBe(404);
  });

  test('names a push notification config after its task by default', async () => {
    const { id } = await agent.sendMessage('ask');
    const config = { pushNotificationConfig: { url: receiver.createEndpoint().url } };
    const response = await postJson(`v1/tasks/${id}/pushNotificationConfigs`, { config });
    expect((await response.json()).name).toBe(`tasks/${id}/pushNotificationConfigs/${id}`);
  });
});
