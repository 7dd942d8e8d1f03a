import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { useRemoteAgentFactory } from '../../support/remote-agent-server.js';
import { assembleArtifactTexts } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import {
  getSendRequests,
  interceptCalls,
  streamUntilBarrier,
  suppressSdkLogs,
  waitForRpcCall,
} from './remote-helpers.js';

const baton = useTestCluster({ BATON_SLOTS: '4' });
const startRemoteAgent = useRemoteAgentFactory();
suppressSdkLogs();

/** Starts and registers a remote agent whose A2A calls pass through `middleware`. */
async function registerInterceptedAgent(middleware, config) {
  const remote = await startRemoteAgent();
  interceptCalls(remote, middleware);
  return { remote, agent: await baton.registerRemoteAgent({ url: remote.url, ...config }) };
}

describe('an unavailable remote agent', () => {
  test.each(['JSONRPC', 'GRPC'])(
    'delays its %s tasks without using a worker slot or an attempt',
    async (binding) => {
      const remote = await startRemoteAgent({ binding });
      const agent = await baton.registerRemoteAgent({ url: remote.url }, { attempts: 1 });
      remote.stop();
      const tasks = await Promise.all(
        Array.from({ length: 12 }, (_, index) => agent.submitMessage(`n${index}`)),
      );
      const lastTaskId = tasks.at(-1).id;
      await waitUntil(async () => (await agent.getTask(lastTaskId)).status.message);
      expect(getStatusText(await agent.getTask(lastTaskId))).toContain('is unavailable');
      const localAgent = await baton.registerModuleAgent('task-echo.mjs');
      expect(getState(await localAgent.sendMessage())).toBe('COMPLETED');

      await remote.start();
      for (const [index, { id }] of tasks.entries())
        expect(getArtifactTexts(await agent.waitUntilSettled(id))).toEqual([`n${index}`]);
      expect(remote.executions).toHaveLength(12);
    },
  );

  test('fails the task after waitMs, with an error that names config.endpoint', async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url, waitMs: 300 });
    remote.stop();
    expect(getStatusText(await agent.sendMessage())).toMatch(
      /"Test remote" at 127.* is unavailable.*config\.endpoint/,
    );
  });

  test('does not remove the output that the failed task had received', async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url, waitMs: 400 });
    const stream = await streamUntilBarrier(agent);
    remote.stop();
    const task = await agent.waitUntilSettled(stream.events[0].task.id);
    expect([getState(task), ...getArtifactTexts(task)]).toEqual(['FAILED', 'one two ']);
  });

  test('opens the circuit breaker after repeated HTTP 429 responses', async () => {
    const { remote, agent } = await registerInterceptedAgent(
      (_, response) => response.sendStatus(429),
      { waitMs: 0 },
    );
    const errors = [];
    for (let index = 0; index < 7; index++) errors.push(getStatusText(await agent.sendMessage()));
    expect(errors[0]).toContain('HTTP 429');
    expect(errors[5]).toContain('keeps failing');
    expect(getSendRequests(remote).length).toBeLessThan(7);
  });
});

describe.each([
  ['a connection reset', (request) => request.socket.destroy()],
  ['a request timeout', () => {}],
  ['HTTP 502', (_, response) => response.sendStatus(502)],
])('a message whose outcome is unknown after %s', (_, injectFault) => {
  async function sendWithFault({ idempotent }) {
    let callCount = 0;
    const { remote, agent } = await registerInterceptedAgent(
      (request, response, next) => (callCount++ === 0 ? injectFault(request, response) : next()),
      { idempotent, requestTimeoutMs: 1000 },
    );
    const task = await agent.sendMessage();
    const messageIds = getSendRequests(remote).map(({ body }) => body.params.message.messageId);
    return { task, messageIds };
  }

  test('is not resent to a non-idempotent agent', async () => {
    const { task, messageIds } = await sendWithFault({ idempotent: false });
    expect(getState(task)).toBe('FAILED');
    expect(getStatusText(task)).toContain('outcome unknown');
    expect(messageIds).toHaveLength(1);
  });

  test('is resent with the same messageId to an idempotent agent', async () => {
    const { task, messageIds } = await sendWithFault({ idempotent: true });
    expect(getState(task)).toBe('COMPLETED');
    expect(messageIds).toEqual([messageIds[0], messageIds[0]]);
  });
});

describe('an invalid response', () => {
  function sendSseEvent(response, result) {
    const envelope = { jsonrpc: '2.0', id: response.req.body.id, result };
    response.type('text/event-stream').end(`data: ${JSON.stringify(envelope)}\n\n`);
  }

  test.each([
    [
      'a JSON-RPC error with HTTP 200',
      (_, response) =>
        response.json({ jsonrpc: '2.0', id: 1, error: { code: -32603, message: 'No quota' } }),
      'No quota',
    ],
    ['an HTML page', (_, response) => response.send('<html>'), 'failed'],
    ['a non-A2A event', (_, response) => sendSseEvent(response, { hello: 1 }), 'not A2A'],
    [
      'a task without a state',
      (_, response) => sendSseEvent(response, { task: { id: 't' } }),
      'without a known state',
    ],
    [
      'a task that GetTask does not find',
      ({ body }, response, next) =>
        body.method === 'GetTask'
          ? next()
          : sendSseEvent(response, { task: { id: 't', status: { state: 2 } } }),
      'no longer has the task',
    ],
  ])(
    'fails the task with an error that names the agent: %s',
    async (_, middleware, expectedError) => {
      const { agent } = await registerInterceptedAgent(middleware);
      expect(getStatusText(await agent.sendMessage())).toMatch(
        new RegExp(`^The remote agent "Test remote" .*${expectedError}`),
      );
    },
  );
});

describe('an interrupted stream', () => {
  test('loses no chunk when an outage follows the resubscription', async () => {
    let streamResponse;
    const { remote, agent } = await registerInterceptedAgent((_, response, next) => {
      streamResponse ??= response;
      next();
    });
    const stream = await streamUntilBarrier(agent);
    // The SDK's server continues to write to the response after it has ended.
    streamResponse.write = () => true;
    streamResponse.end();
    await waitForRpcCall(remote, 'SubscribeToTask');
    remote.stop();
    await stream.readUntil((event) => event.statusUpdate?.status.message);
    remote.releaseBarrier('slow');
    await remote.start();
    expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual(['one two three']);
    expect(remote.executions).toHaveLength(1);
  });
});

describe('the task timeout', () => {
  test('cancels the remote task', async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url }, { timeoutMs: 1000 });
    expect(getStatusText(await agent.sendMessage('slow'))).toContain('timed out');
    await waitUntil(() => remote.canceledTaskIds.length === 1);
  });
});

describe('polling with a transient HTTP 500', () => {
  let task;
  beforeAll(async () => {
    const remote = await startRemoteAgent({ streaming: false });
    const buildAgentMessage = (messageId, text) => ({
      messageId,
      role: 'ROLE_AGENT',
      parts: [{ text }],
    });
    let callCount = 0;
    interceptCalls(remote, ({ body, headers }, response) => {
      if (++callCount === 3) return response.sendStatus(500);
      const isComplete = callCount > 6;
      const status = {
        state: isComplete ? 3 : 2,
        timestamp: new Date().toISOString(),
        message: buildAgentMessage(`s${callCount}`, isComplete ? headers.authorization : 'working'),
      };
      const snapshot = {
        id: 't',
        status,
        history: [buildAgentMessage('h', 'history only')],
        artifacts: [
          { artifactId: 'a', name: isComplete ? 'final' : 'draft', parts: [{ text: 'x' }] },
        ],
      };
      const result = callCount === 1 ? { task: snapshot } : snapshot;
      response.json({ jsonrpc: '2.0', id: body.id, result });
    });
    const credentials = { type: 'bearer', token: 's3cret' };
    task = await (await baton.registerRemoteAgent({ url: remote.url, credentials })).sendMessage();
  });

  test('stores each distinct message once, with credentials redacted', () => {
    expect(task.history.map(({ parts }) => parts[0].text)).toEqual([
      'hello',
      'history only',
      'working',
      'Bearer [secret]',
    ]);
  });

  test('updates an artifact of which only the name has changed', () => {
    expect(task.artifacts).toMatchObject([{ name: 'final', parts: [{ text: 'x' }] }]);
  });
});
