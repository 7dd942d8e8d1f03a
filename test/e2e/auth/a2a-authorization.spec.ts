import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { registerFixtureAgent } from '../../support/fixture-agent.js';
import { BINDINGS, createLegacySdkClient, createSdkClient } from '../../support/sdk-client.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { PUSH_CONFIG_ID, TASK_OPERATIONS } from './task-operations.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1', BATON_DEFAULT_AGENT: 'fixture' });
const receiver = useWebhookReceiver();

describe('a private agent', () => {
  let agent;
  const createGrantedClient = () => baton.createClient({ agents: [agent.slug] });
  beforeAll(async () => (agent = await baton.registerModuleAgent('task-echo.mjs')));

  test('returns 401 with a Bearer challenge when the request has no key', async () => {
    const response = await agent.withKey(undefined).sendRpcRequest('ListTasks', {});
    expect(response.status).toBe(401);
    expect(response.headers.get('www-authenticate')).toContain('Bearer');
  });

  test('returns 401 when the key is invalid', async () => {
    await expect(agent.withKey('wrong').sendMessage()).rejects.toMatchObject({ status: 401 });
  });

  test('returns 403 when the key has no grant', async () => {
    const { key } = await baton.createClient({ agents: ['other'] });
    await expect(agent.withKey(key).sendMessage()).rejects.toMatchObject({ status: 403 });
  });

  test('accepts a granted key in X-API-Key', async () => {
    const { key } = await createGrantedClient();
    expect(getState(await agent.withKey(key).sendMessage())).toBe('COMPLETED');
  });

  test('identifies the same caller by a key sent as a bearer token', async () => {
    const { key } = await createGrantedClient();
    await agent.withKey(key).sendMessage();
    const headers = { Authorization: `Bearer ${key}` };
    expect((await agent.withKey(undefined).callMethod('ListTasks', {}, headers)).totalSize).toBe(1);
  });

  test("returns 401 after the key's client is deleted", async () => {
    const { id, key } = await createGrantedClient();
    await agent.withKey(key).sendMessage();
    await baton.callAdminApi('DELETE', `clients/${id}`);
    await expect(agent.withKey(key).sendMessage()).rejects.toMatchObject({ status: 401 });
  });
});

describe('a hidden agent', () => {
  let agent;
  beforeAll(
    async () => (agent = await baton.registerModuleAgent('echo.mjs', { access: 'hidden' })),
  );

  test.each([
    ['an anonymous caller', () => undefined],
    ['a key without a grant', async () => (await baton.createClient({ agents: [] })).key],
  ])('returns 404 to %s', async (_, createKey) => {
    const caller = agent.withKey(await createKey());
    expect((await caller.fetchPath('.well-known/agent-card.json')).status).toBe(404);
    await expect(caller.sendMessage()).rejects.toMatchObject({ status: 404 });
  });

  test('marks its card as private for caches', async () => {
    const response = await agent.fetchPath('.well-known/agent-card.json');
    expect(response.headers.get('cache-control')).toContain('private');
  });
});

describe('task isolation', () => {
  const TASK_NOT_FOUND = { code: -32001 };
  let owner, otherCaller, id, contextId;
  const readContext = async (caller) =>
    getArtifactTexts(await caller.sendMessage('x', { contextId, referenceTaskIds: [id] }));

  beforeAll(async () => {
    owner = await baton.registerInlineAgent(async (turn) => {
      if (turn.input.text === 'secret') await turn.ask('More?');
      return JSON.stringify([await turn.conversation(), await turn.references()]);
    });
    ({ id, contextId } = await owner.sendMessage('secret'));
  });
  beforeEach(async () => (otherCaller = owner.withKey((await baton.createClient()).key)));

  test("returns -32001 for any operation on another caller's task", async () => {
    await expect(otherCaller.getTask(id)).rejects.toMatchObject(TASK_NOT_FOUND);
    await expect(otherCaller.cancelTask(id)).rejects.toMatchObject(TASK_NOT_FOUND);
    await expect(otherCaller.subscribeToTask(id)).rejects.toMatchObject(TASK_NOT_FOUND);
    await expect(otherCaller.sendMessage('x', { taskId: id })).rejects.toMatchObject(
      TASK_NOT_FOUND,
    );
  });

  test("lists no task of another caller's context", async () => {
    expect((await otherCaller.callMethod('ListTasks', { contextId })).tasks).toEqual([]);
  });

  test("does not expose another caller's tasks to the agent", async () => {
    expect(await readContext(otherCaller)).toEqual(['[[],[]]']);
  });

  test("exposes the caller's own tasks to the agent", async () => {
    expect((await readContext(owner))[0].match(/secret/g)).toHaveLength(2);
  });

  test("returns -32001 for another agent's task", async () => {
    const otherAgent = await baton.registerModuleAgent('echo.mjs');
    await expect(otherAgent.getTask(id)).rejects.toMatchObject(TASK_NOT_FOUND);
  });
});

describe('anonymous callers of a public agent', () => {
  let caller, task;
  const countTasks = async (params) => (await caller.callMethod('ListTasks', params)).tasks.length;

  beforeAll(async () => {
    const run = async (turn) => `${(await turn.conversation()).length} earlier`;
    caller = (await baton.registerInlineAgent(run, { access: 'public' })).withKey(undefined);
    task = await caller.sendMessage('hi', { messageId: '1' });
  });

  test('are not deduplicated by messageId', async () => {
    expect((await caller.sendMessage('hi', { messageId: '1' })).id).not.toBe(task.id);
  });

  test('can get a task by its ID', async () => {
    expect((await caller.getTask(task.id)).id).toBe(task.id);
  });

  test('cannot list tasks without a contextId', async () => {
    expect(await countTasks({})).toBe(0);
  });

  test('share a context whose ID the server generated', async () => {
    const { contextId } = task;
    expect(getArtifactTexts(await caller.sendMessage('hi', { contextId }))).toEqual(['1 earlier']);
    expect(await countTasks({ contextId })).toBe(2);
  });

  test('do not share a context whose ID a caller chose', async () => {
    const contextId = 'default';
    await caller.sendMessage('hi', { contextId });
    expect(getArtifactTexts(await caller.sendMessage('hi', { contextId }))).toEqual(['0 earlier']);
    expect(await countTasks({ contextId })).toBe(0);
  });
});

describe('the access matrix', () => {
  const ALLOWED = /^allowed$/;
  /** The owner is last because some operations modify or end the task. */
  const EXPECTED_RESULTS = {
    otherClient: /Task not found/,
    noGrant: /no grant/,
    revoked: /not valid/,
    expired: /has expired/,
    anonymous: /Send an API key/,
    owner: ALLOWED,
  };
  const clients = {};
  let owner, url;

  beforeAll(async () => {
    for (const name of ['otherClient', 'noGrant', 'revoked', 'expired', 'owner'])
      clients[name] = await baton.createClient({ agents: name === 'noGrant' ? [] : ['fixture'] });
    const getKeyPath = ({ id, keyId }) => `clients/${id}/keys/${keyId}`;
    await baton.callAdminApi('DELETE', getKeyPath(clients.revoked));
    await baton.callAdminApi('POST', `${getKeyPath(clients.expired)}/rotate`, { graceMs: 0 });
    owner = (await registerFixtureAgent(baton)).withKey(clients.owner.key);
    url = receiver.createEndpoint().url;
  });

  const cases = Object.entries(TASK_OPERATIONS).flatMap(([version, operations]) =>
    BINDINGS.flatMap((binding) => Object.keys(operations).map((name) => [name, binding, version])),
  );

  test.each(cases)('authorizes %s over %s in %s by caller', async (operation, binding, version) => {
    const createClient = version === '1.0' ? createSdkClient : createLegacySdkClient;
    const { id: taskId } = await owner.sendMessage('ask');
    await owner.callMethod('CreateTaskPushNotificationConfig', { taskId, id: PUSH_CONFIG_ID, url });
    const readStoredState = async () => [
      await owner.getTask(taskId),
      await owner.callMethod('ListTaskPushNotificationConfigs', { taskId }),
    ];
    const initialState = await readStoredState();

    for (const [caller, expected] of Object.entries(EXPECTED_RESULTS)) {
      if (caller === 'owner') expect(await readStoredState()).toEqual(initialState);
      const client = await createClient(owner.url, clients[caller]?.key, binding);
      const result = await TASK_OPERATIONS[version][operation](client, taskId, url).then(
        () => 'allowed',
        (error) => error.message,
      );
      const isGrantSufficient = operation === 'GetExtendedAgentCard' && caller === 'otherClient';
      expect({ caller, result }).toEqual({
        caller,
        result: expect.stringMatching(isGrantSufficient ? ALLOWED : expected),
      });
    }
    await owner.cancelTask(taskId).catch(() => {});
  });
});
