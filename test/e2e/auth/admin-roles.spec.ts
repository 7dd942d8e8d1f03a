import { randomUUID } from 'node:crypto';
import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { recordCheckpoint, sleep } from '../../support/agent-helpers.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

describe('admin API authorization', () => {
  let callerKey, operatorKey, routes;
  const getStatus = async (method, path, key) =>
    (await baton.callAdminApi(method, path.replace(/\{\w+\}/g, 'x'), undefined, key)).status;

  beforeAll(async () => {
    callerKey = (await baton.createClient()).key;
    operatorKey = (await baton.createClient({ role: 'operator' })).key;
    const { paths } = await (await fetch(`${baton.url}/admin/openapi.json`)).json();
    routes = Object.entries(paths).flatMap(([path, operations]) =>
      Object.keys(operations).map((method) => [
        method.toUpperCase(),
        path.replace('/admin/v1/', ''),
      ]),
    );
  });

  test('returns 401 on every route when the request has no key', async () => {
    expect(routes).toContainEqual(['GET', 'agents']);
    for (const [method, path] of routes)
      expect([method, path, await getStatus(method, path, null)]).toEqual([method, path, 401]);
  });

  test('returns 403 on every route for the caller role', async () => {
    expect(routes).toContainEqual(['GET', 'tasks']);
    for (const [method, path] of routes)
      expect([method, path, await getStatus(method, path, callerKey)]).toEqual([method, path, 403]);
  });

  test('allows the operator role to list tasks', async () => {
    expect(await getStatus('GET', 'tasks', operatorKey)).toBe(200);
  });

  test('returns 403 when the operator role lists clients', async () => {
    expect(await getStatus('GET', 'clients', operatorKey)).toBe(403);
  });

  test('allows the operator role no configuration change', async () => {
    const writablePaths = [];
    for (const [method, path] of routes) {
      const status = await getStatus(method, path, operatorKey);
      if (status !== 403 && method !== 'GET') writablePaths.push(path);
    }
    expect(writablePaths).toEqual([
      'tasks/{id}/cancel',
      'tasks/{id}/retry',
      'webhooks/{id}/redeliver',
    ]);
  });

  test('returns 409 when deleting the last admin', async () => {
    const { items } = (await baton.callAdminApi('GET', 'clients')).body;
    const { id } = items.find((client) => client.role === 'admin');
    expect((await baton.callAdminApi('DELETE', `clients/${id}`)).status).toBe(409);
  });
});

describe("an operator acting on a caller's running task", () => {
  let caller, operator, text, task;
  const postAction = (taskId, action) =>
    baton.callAdminApi('POST', `tasks/${taskId}/${action}`, undefined, operator.key);

  async function cancelThenRetry() {
    await postAction(task.id, 'cancel');
    return caller.waitUntilSettled((await postAction(task.id, 'retry')).body.id);
  }

  beforeAll(async () => {
    // The first run for each text blocks until it is aborted.
    const agent = await baton.registerInlineAgent(async ({ input, signal, caller }) => {
      if ((await recordCheckpoint(input.text)) === 1)
        await sleep(60_000, '', { signal }).finally(() =>
          recordCheckpoint(`aborted ${input.text}`),
        );
      return `${input.text} for ${caller.name}`;
    });
    caller = agent.withKey((await baton.createClient({ name: 'shop' })).key);
  });

  beforeEach(async () => {
    operator = await baton.createClient({ name: 'night shift', role: 'operator', agents: [] });
    text = `order ${randomUUID()}`;
    task = await caller.submitMessage(text);
    await baton.checkpoints.waitForCheckpoint(text);
  });

  test('gets 409 when retrying it', async () => {
    expect((await postAction(task.id, 'retry')).status).toBe(409);
  });

  test('cancels it idempotently', async () => {
    expect(getState((await postAction(task.id, 'cancel')).body.task)).toBe('CANCELED');
    expect(getState((await postAction(task.id, 'cancel')).body.task)).toBe('CANCELED');
  });

  test("aborts the agent's signal by canceling it", async () => {
    await postAction(task.id, 'cancel');
    await baton.checkpoints.waitForCheckpoint(`aborted ${text}`);
  });

  test("ends the caller's stream by canceling it", async () => {
    const stream = await caller.subscribeToTask(task.id);
    await postAction(task.id, 'cancel');
    expect(summarizeEvents(await stream.readAllEvents()).at(-1)).toBe('CANCELED');
  });

  test('retries it after cancellation as a new task of the same caller', async () => {
    const retriedTask = await cancelThenRetry();
    expect(retriedTask.contextId).toBe(task.contextId);
    expect(getArtifactTexts(retriedTask)).toEqual([`${text} for shop`]);
  });

  test('gets 409 when canceling the completed retry', async () => {
    const retriedTask = await cancelThenRetry();
    expect((await postAction(retriedTask.id, 'cancel')).status).toBe(409);
  });

  test('has only its effective actions recorded in the audit log', async () => {
    await postAction(task.id, 'retry');
    await postAction(task.id, 'cancel');
    const retriedTask = await cancelThenRetry();
    await postAction(retriedTask.id, 'cancel');
    const { body } = await baton.callAdminApi('GET', `audit?actor=${operator.id}`);
    expect(body.items).toMatchObject([
      { action: 'task.retry', target: task.id, details: { newTask: retriedTask.id } },
      {
        action: 'task.cancel',
        target: task.id,
        actor: { name: 'night shift', address: '127.0.0.1' },
      },
    ]);
  });
});
