import { buildMessage, getArtifactTexts } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();
let agent;
beforeAll(async () => (agent = await baton.registerModuleAgent('task-echo.mjs')));

const buildVersionHeader = (version) => ({ 'A2A-Version': version });

/** The body is a Buffer so that `fetch` adds no default Content-Type. */
const sendRestMessage = (headers) =>
  agent.fetchPath('message:send', {
    method: 'POST',
    headers,
    body: Buffer.from(JSON.stringify({ message: buildMessage() })),
  });

describe('protocol version', () => {
  test('ignores the patch number', async () => {
    const idleAgent = await baton.registerModuleAgent('echo.mjs');
    const { tasks } = await idleAgent.callMethod('ListTasks', {}, buildVersionHeader('1.0.1'));
    expect(tasks).toEqual([]);
  });

  test('is read from the query string when the header is absent', async () => {
    const headers = buildVersionHeader(undefined);
    expect((await agent.fetchPath('tasks?A2A-Version=1.0', { headers })).status).toBe(200);
  });

  test('returns -32009 for an unsupported version', async () => {
    await expect(
      agent.callMethod('ListTasks', {}, buildVersionHeader('2.0')),
    ).rejects.toMatchObject({ code: -32009 });
  });

  test('returns -32009 for a version that is not in protocolVersions', async () => {
    const v1Agent = await baton.registerModuleAgent('echo.mjs', { protocolVersions: ['1.0'] });
    await expect(
      v1Agent.callMethod('tasks/get', { id: 'x' }, buildVersionHeader(undefined)),
    ).rejects.toMatchObject({ code: -32009 });
  });

  test('names the header when a 1.0 JSON-RPC request omits it', async () => {
    await expect(agent.callMethod('ListTasks', {}, buildVersionHeader(undefined))).rejects.toThrow(
      'A2A-Version: 1.0',
    );
  });

  test('names the header when a 1.0 REST request omits it', async () => {
    const { error } = await (await sendRestMessage(buildVersionHeader(undefined))).json();
    expect(error).toMatchObject({ code: 400, details: [{ reason: 'VERSION_NOT_SUPPORTED' }] });
    expect(error.message).toContain('A2A-Version: 1.0');
  });

  test.each([
    ['tasks/send', undefined, 'message/send'],
    ['task/get', undefined, 'tasks/get'],
    ['tasks/list', undefined, 'ListTasks'],
    ['tasks/sendSubscribe', '1.0', 'SendStreamingMessage'],
    ['message/send', '1.0', 'SendMessage'],
  ])('for the method %s in version %s, suggests %s', async (method, version, suggestion) => {
    const expected = { code: -32601, message: expect.stringContaining(suggestion) };
    await expect(agent.callMethod(method, {}, buildVersionHeader(version))).rejects.toMatchObject(
      expected,
    );
  });
});

describe('REST media type', () => {
  const getResponseType = async (requestType) =>
    (await sendRestMessage({ 'Content-Type': requestType })).headers.get('content-type');

  test('responds to application/json with application/json', async () => {
    expect(await getResponseType('application/json')).toBe('application/json');
  });

  test('responds to application/a2a+json with application/a2a+json', async () => {
    expect(await getResponseType('application/a2a+json')).toBe('application/a2a+json');
  });

  test('defaults to application/a2a+json', async () => {
    expect(await getResponseType(undefined)).toBe('application/a2a+json');
  });
});

describe("a duplicate slash after the agent's URL", () => {
  let id;
  beforeAll(async () => ({ id } = await agent.sendMessage()));

  test('is accepted in a 1.0 path', async () => {
    expect((await agent.fetchPath(`/tasks/${id}`)).status).toBe(200);
  });

  test('is accepted in a 0.3 path', async () => {
    const headers = buildVersionHeader('0.3');
    expect((await agent.fetchPath(`/v1/tasks/${id}`, { headers })).status).toBe(200);
  });

  test('is accepted in the path of the card', async () => {
    expect((await agent.fetchPath('/.well-known/agent-card.json')).status).toBe(200);
  });
});

describe('a required extension', () => {
  const uri = 'https://extensions.example/v1';
  let extensionAgent;
  const sendWithExtension = () =>
    extensionAgent.sendRpcRequest(
      'SendMessage',
      { message: buildMessage() },
      { 'A2A-Extensions': `urn:other, ${uri}` },
    );

  beforeAll(async () => {
    const capabilities = { extensions: [{ uri, required: true }] };
    extensionAgent = await baton.registerInlineAgent((turn) => turn.input.extensions.join(), {
      capabilities,
    });
  });

  test('causes -32008 when the request does not activate it', async () => {
    await expect(extensionAgent.sendMessage()).rejects.toMatchObject({ code: -32008 });
  });

  test('is confirmed in the A2A-Extensions response header', async () => {
    expect((await sendWithExtension()).headers.get('a2a-extensions')).toBe(uri);
  });

  test('is passed to the agent', async () => {
    const { result } = await (await sendWithExtension()).json();
    expect(getArtifactTexts(result.task)).toEqual([uri]);
  });
});

describe('disabled capabilities', () => {
  const capabilities = { streaming: false, pushNotifications: false };
  let minimalAgent;
  beforeAll(async () => {
    minimalAgent = await baton.registerModuleAgent('task-echo.mjs', { capabilities });
  });

  test('are false in the card', async () => {
    const card = await (await minimalAgent.fetchPath('.well-known/agent-card.json')).json();
    expect(card.capabilities).toEqual({ ...capabilities, extendedAgentCard: false });
  });

  test('cause -32004 for SendStreamingMessage', async () => {
    await expect(minimalAgent.streamMessage()).rejects.toMatchObject({ code: -32004 });
  });

  test('cause -32004 for SubscribeToTask', async () => {
    await expect(minimalAgent.subscribeToTask('x')).rejects.toMatchObject({ code: -32004 });
  });

  test('cause -32004 for GetExtendedAgentCard', async () => {
    await expect(minimalAgent.callMethod('GetExtendedAgentCard')).rejects.toMatchObject({
      code: -32004,
    });
  });

  test('cause -32003 for ListTaskPushNotificationConfigs', async () => {
    await expect(
      minimalAgent.callMethod('ListTaskPushNotificationConfigs', { taskId: 'x' }),
    ).rejects.toMatchObject({ code: -32003 });
  });
});

describe('push notifications for an anonymous caller', () => {
  test('are rejected with -32003', async () => {
    const publicAgent = await baton.registerModuleAgent('echo.mjs', { access: 'public' });
    const configuration = { taskPushNotificationConfig: { url: 'http://127.0.0.1:9/' } };
    const params = { message: buildMessage(), configuration };
    await expect(
      publicAgent.withKey(undefined).callMethod('SendMessage', params),
    ).rejects.toMatchObject({ code: -32003 });
  });
});
