import { getState } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster();
/** Calls a second node, while the admin API requests go to the first. */
let agent;

beforeAll(async () => {
  const firstNodeAgent = await baton.registerInlineAgent((turn) =>
    turn.input.text === 'wait' ? waitAtBarrier('wait') : turn.ask('?'),
  );
  agent = firstNodeAgent.withNode(await baton.startNode());
});

const isKeyAccepted = async (key) => (await agent.withKey(key).sendRpcRequest('ListTasks', {})).ok;
const createKey = async (clientId) =>
  (await baton.callAdminApi('POST', `clients/${clientId}/keys`)).body;
const readLastEvent = async (stream) => (await stream.readAllEvents()).at(-1);

async function subscribeToNewTask(key) {
  const caller = agent.withKey(key);
  return caller.subscribeToTask((await caller.sendMessage()).id);
}

describe('key storage', () => {
  test('omits the key when the client is read', async () => {
    const { id } = await baton.createClient();
    expect((await baton.callAdminApi('GET', `clients/${id}`)).body.key).toBeUndefined();
  });

  test('does not store the key in plaintext', async () => {
    const { key } = await baton.createClient();
    expect(JSON.stringify(await baton.runSql('SELECT * FROM api_keys'))).not.toContain(key);
  });
});

describe('a client with several keys', () => {
  let client, secondKey, unusedKey, task, taskReadWithSecondKey;
  beforeAll(async () => {
    client = await baton.createClient();
    secondKey = await createKey(client.id);
    unusedKey = await createKey(client.id);
    task = await agent.withKey(client.key).sendMessage();
    taskReadWithSecondKey = await agent.withKey(secondKey.key).getTask(task.id);
  });
  const listKeys = async () =>
    (await baton.callAdminApi('GET', `clients/${client.id}/keys`)).body.items;

  test('accesses its tasks with any key', () => {
    expect(taskReadWithSecondKey).toEqual(task);
  });

  test('lists every key', async () => {
    const keyIds = (await listKeys()).map(({ id }) => id);
    expect(keyIds.sort()).toEqual([client.keyId, secondKey.id, unusedKey.id].sort());
  });

  test('has lastUsedAt only on the keys that were used', async () => {
    const keys = await waitUntil(async () => {
      const items = await listKeys();
      return items.filter(({ lastUsedAt }) => lastUsedAt).length === 2 && items;
    });
    expect(keys.find(({ id }) => id === unusedKey.id)).toEqual({
      id: unusedKey.id,
      createdAt: unusedKey.createdAt,
    });
  });
});

describe('key rotation', () => {
  test('expires the old key at the end of the grace period', async () => {
    const { id, key: oldKey, keyId } = await baton.createClient();
    const stream = await subscribeToNewTask(oldKey);
    const rotatePath = `clients/${id}/keys/${keyId}/rotate`;
    const { key: newKey } = (await baton.callAdminApi('POST', rotatePath, { graceMs: 2000 })).body;
    expect([await isKeyAccepted(oldKey), await isKeyAccepted(newKey)]).toEqual([true, true]);
    expect((await readLastEvent(stream)).error.message).toContain('expired');
    expect([await isKeyAccepted(oldKey), await isKeyAccepted(newKey)]).toEqual([false, true]);
  });
});

describe('key revocation on another node', () => {
  let revokedKey, otherKeyCaller, otherKeyStream, revokeResponse, lastEvent, blockingSendStatus;
  beforeAll(async () => {
    const { id, key, keyId } = await baton.createClient();
    revokedKey = key;
    const caller = agent.withKey(key);
    otherKeyCaller = agent.withKey((await createKey(id)).key);
    const task = await caller.sendMessage();
    const stream = await caller.subscribeToTask(task.id);
    otherKeyStream = await otherKeyCaller.subscribeToTask(task.id);
    const blockingSend = caller.sendMessage('wait').catch((error) => error.status);
    await baton.checkpoints.waitForCheckpoint('wait');

    revokeResponse = await baton.callAdminApi('DELETE', `clients/${id}/keys/${keyId}`);
    lastEvent = await readLastEvent(stream);
    blockingSendStatus = await blockingSend;
    await otherKeyCaller.cancelTask(task.id);
  });

  test('returns 204', () => {
    expect(revokeResponse.status).toBe(204);
  });

  test("ends the key's stream with an error", () => {
    expect(lastEvent.error.message).toContain('not valid');
  });

  test("ends the key's blocking request with 401", () => {
    expect(blockingSendStatus).toBe(401);
  });

  test('rejects further requests with the key', async () => {
    expect(await isKeyAccepted(revokedKey)).toBe(false);
  });

  test("keeps the stream of the client's other key open", async () => {
    expect(getState((await readLastEvent(otherKeyStream)).statusUpdate)).toBe('CANCELED');
  });

  test("does not cancel the key's running task", async () => {
    const page = await otherKeyCaller.callMethod('ListTasks', { status: 'TASK_STATE_CANCELED' });
    // Only the task that `beforeAll` canceled explicitly.
    expect(page.totalSize).toBe(1);
  });
});

describe('reauthorization', () => {
  test('applies a revocation whose notification is lost', async () => {
    const { key, keyId } = await baton.createClient();
    expect(await isKeyAccepted(key)).toBe(true);
    await baton.runSql(
      `DELETE FROM api_keys WHERE id = '${keyId}';
       UPDATE installation SET config_version = config_version + 1`,
    );
    await waitUntil(async () => !(await isKeyAccepted(key)), 5000);
  });

  test('ends a stream when its client loses the grant', async () => {
    const { id, key } = await baton.createClient();
    const stream = await subscribeToNewTask(key);
    await baton.callAdminApi('PUT', `clients/${id}`, { name: 'app', agents: [] });
    expect((await readLastEvent(stream)).error.message).toContain('no grant');
  });
});
