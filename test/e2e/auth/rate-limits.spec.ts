import { getState } from '../../support/a2a-client.js';
import { sleep } from '../../support/agent-helpers.js';
import { buildSendRequest, collectEvents, createSdkClient } from '../../support/sdk-client.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster({ BATON_ANONYMOUS_REQUESTS_PER_MINUTE: '3' });
let agent, secondNode;

beforeAll(async () => {
  secondNode = await baton.startNode({ BATON_TRUSTED_PROXIES: '127.0.0.1' });
  const run = (turn) => (turn.input.text === 'quick' ? 'done' : turn.ask('?'));
  agent = await baton.registerInlineAgent(run, { access: 'public' });
});

/** Requests are counted per clock minute. Waits until at least 15 seconds of the window remain. */
const waitForRateWindow = () => waitUntil(() => new Date().getSeconds() < 45);
const createLimitedCaller = async (limits) =>
  agent.withKey((await baton.createClient({ limits })).key);
const getRequestStatus = async (caller, headers) =>
  (await caller.sendRpcRequest('ListTasks', {}, headers)).status;

describe('requestsPerMinute', () => {
  let firstNodeCount = 0;
  let secondNodeCount = 0;
  let rejectedResponse, rejectedBody, otherClientStatus;

  // Every request is sent here, so that all of them fall in one window.
  beforeAll(async () => {
    await waitForRateWindow();
    const caller = await createLimitedCaller({ requestsPerMinute: 200 });
    while ((await getRequestStatus(caller)) === 200) firstNodeCount++;
    rejectedResponse = await caller.fetchPath('tasks');
    rejectedBody = await rejectedResponse.json();
    while ((await getRequestStatus(caller.withNode(secondNode))) === 200) {
      secondNodeCount++;
      await sleep(50);
    }
    otherClientStatus = await getRequestStatus(agent);
  });

  test('admits exactly the limit on one node', () => {
    expect(firstNodeCount).toBe(200);
  });

  test('returns 429 with Retry-After above the limit', () => {
    expect(Number(rejectedResponse.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(rejectedBody.error).toMatchObject({ code: 429, status: 'RESOURCE_EXHAUSTED' });
  });

  test('shares the count between nodes', () => {
    expect(firstNodeCount + secondNodeCount).toBeLessThan(300);
  });

  test('does not affect another client', () => {
    expect(otherClientStatus).toBe(200);
  });
});

describe('a limit exceeded over gRPC', () => {
  test.each([
    ['SendMessage', (client) => client.sendMessage(buildSendRequest('x'))],
    [
      'SendStreamingMessage',
      (client) => collectEvents(client.sendMessageStream(buildSendRequest('x'))),
    ],
  ])('fails %s as RESOURCE_EXHAUSTED with a retry-after trailer', async (_, callMethod) => {
    const { key } = await createLimitedCaller({ unfinishedTasks: 0, openStreams: 0 });
    const client = await createSdkClient(agent.url, key, 'GRPC');
    const { cause } = await callMethod(client).catch((error) => error);
    expect([cause.code, cause.metadata.get('retry-after')]).toEqual([8, ['1']]);
  });
});

describe('openStreams', () => {
  let caller, taskId, streams;
  beforeEach(async () => {
    caller = await createLimitedCaller({ openStreams: 2 });
    taskId = (await caller.sendMessage()).id;
    streams = [await caller.subscribeToTask(taskId), await caller.subscribeToTask(taskId)];
  });
  afterEach(() => Promise.all(streams.map((stream) => stream.close())));

  test('returns 429 at the limit', async () => {
    await expect(caller.subscribeToTask(taskId)).rejects.toMatchObject({
      status: 429,
      message: expect.stringContaining('openStreams'),
    });
  });

  test('counts a stream on every node until it closes', async () => {
    async function canSubscribeOnSecondNode() {
      const stream = await caller
        .withNode(secondNode)
        .subscribeToTask(taskId)
        .catch(() => undefined);
      await stream?.close();
      return stream !== undefined;
    }
    await waitUntil(async () => !(await canSubscribeOnSecondNode()));
    await streams[0].close();
    await waitUntil(canSubscribeOnSecondNode);
  });
});

describe('unfinishedTasks', () => {
  const trySendMessage = (caller) => caller.sendMessage().catch(() => undefined);

  /** Sends 10 concurrent messages with a limit of 3. @returns The caller and its suspended tasks. */
  async function createCallerAtLimit() {
    const caller = await createLimitedCaller({ unfinishedTasks: 3 });
    const results = await Promise.all(Array.from({ length: 10 }, () => trySendMessage(caller)));
    const tasks = results.filter(Boolean);
    while (tasks.length < 3) tasks.push(await waitUntil(() => trySendMessage(caller)));
    return { caller, tasks };
  }

  let caller, tasks;
  beforeAll(async () => ({ caller, tasks } = await createCallerAtLimit()));

  test('does not count completed tasks', async () => {
    const sequentialCaller = await createLimitedCaller({ unfinishedTasks: 3 });
    for (let index = 0; index < 20; index++)
      expect(getState(await sequentialCaller.sendMessage('quick'))).toBe('COMPLETED');
  });

  test('admits no more than the limit of concurrent messages', async () => {
    const page = await caller.callMethod('ListTasks', { status: 'TASK_STATE_INPUT_REQUIRED' });
    expect(page.totalSize).toBe(3);
  });

  test('returns 429 on another node', async () => {
    await expect(caller.withNode(secondNode).sendMessage()).rejects.toMatchObject({ status: 429 });
  });

  test('returns the existing task for a resent message at the limit', async () => {
    const { messageId } = tasks[1].history[0];
    expect((await caller.sendMessage({ messageId })).id).toBe(tasks[1].id);
  });

  test('admits a new task on another node after an answer completes one', async () => {
    const limited = await createCallerAtLimit();
    const secondNodeCaller = limited.caller.withNode(secondNode);
    await expect(secondNodeCaller.sendMessage()).rejects.toMatchObject({ status: 429 });
    await limited.caller.sendMessage('answer', { taskId: limited.tasks[0].id });
    await waitUntil(() => trySendMessage(secondNodeCaller));
  });
});

describe('BATON_ANONYMOUS_REQUESTS_PER_MINUTE', () => {
  beforeEach(waitForRateWindow);

  /** Sends four requests. @param buildHeader Maps the request number to its X-Forwarded-For. */
  async function collectStatuses(caller, buildHeader) {
    const statuses = [];
    for (const number of [1, 2, 3, 4])
      statuses.push(await getRequestStatus(caller, { 'X-Forwarded-For': buildHeader(number) }));
    return statuses;
  }

  test('ignores X-Forwarded-For from an untrusted peer', async () => {
    const statuses = await collectStatuses(
      agent.withKey(undefined),
      (number) => `203.0.113.${number}`,
    );
    expect(statuses).toEqual([200, 200, 200, 429]);
  });

  test('counts by X-Forwarded-For from a trusted proxy', async () => {
    const caller = agent.withKey(undefined).withNode(secondNode);
    const statuses = await collectStatuses(caller, (number) => `203.0.113.${number}`);
    expect(statuses).toEqual([200, 200, 200, 200]);
  });

  test('counts by the last untrusted address of X-Forwarded-For', async () => {
    const caller = agent.withKey(undefined).withNode(secondNode);
    const statuses = await collectStatuses(caller, (number) => `192.0.2.${number}, 198.51.100.1`);
    expect(statuses).toEqual([200, 200, 200, 429]);
  });

  test('counts requests with an invalid key by IPv6 prefix', async () => {
    const caller = agent.withKey('wrong').withNode(secondNode);
    const statuses = await collectStatuses(caller, (number) => `2001:db8::${number}`);
    expect(statuses).toEqual([401, 401, 401, 429]);
  });
});
