import {
  buildMessage,
  getArtifactTexts,
  getState,
  getStatusText,
} from '../../support/a2a-client.js';
import { PROTO_KEY_PLACEHOLDER } from '../../support/exact-json.js';
import { RemoteAgentServer, useRemoteAgentFactory } from '../../support/remote-agent-server.js';
import { BINDINGS } from '../../support/sdk-client.js';
import { assembleArtifactTexts, summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { streamUntilBarrier, suppressSdkLogs, waitForRpcCall } from './remote-helpers.js';

const baton = useTestCluster();
const startRemoteAgent = useRemoteAgentFactory();
suppressSdkLogs();

const REMOTE_VARIANTS = ['1.0', '0.3'].flatMap((version) => [
  ...BINDINGS.map((binding) => ({ version, binding, streaming: true })),
  { version, binding: 'JSONRPC', streaming: false },
]);

describe.each(REMOTE_VARIANTS)('A2A $version over $binding (streaming: $streaming)', (options) => {
  const remote = new RemoteAgentServer(options);
  let agent;
  beforeAll(async () => {
    await remote.start();
    agent = await baton.registerRemoteAgent({ url: remote.url });
  });
  beforeEach(() => {
    remote.executions = [];
    remote.barriers.clear();
  });
  afterAll(() => remote.stop());

  test('forwards a direct reply', async () => {
    const events = await (await agent.streamMessage('reply')).readAllEvents();
    expect(summarizeEvents(events)).toEqual(['message direct reply']);
  });

  test('preserves every kind of part', async () => {
    const parts = [
      { text: 'echo é' },
      { data: { a: [1] } },
      { raw: btoa('bytes'), mediaType: 'a/b' },
    ];
    expect((await agent.sendMessage({ parts })).artifacts).toMatchObject([{ parts }]);
  });

  test('forwards a failure', async () => {
    const task = await agent.sendMessage('fail');
    expect([getState(task), getStatusText(task)]).toEqual(['FAILED', 'Simulated failure']);
  });

  test('forwards chunks before the remote task completes', async () => {
    const stream = await streamUntilBarrier(agent);
    remote.releaseBarrier('slow');
    expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual(['one two three']);
    expect(summarizeEvents(stream.events).at(-1)).toBe('COMPLETED');
  });

  test('continues the same remote task in every turn', async () => {
    const { id: taskId } = await agent.sendMessage('ask');
    expect(getStatusText(await agent.sendMessage('ask', { taskId }))).toBe('Question 2');
    expect(getState(await agent.sendMessage('auth', { taskId }))).toBe('AUTH_REQUIRED');
    expect(getArtifactTexts(await agent.sendMessage('done', { taskId }))).toEqual([
      'partial result',
      'partial result',
      'done',
    ]);
    const remoteTaskIds = remote.executions.map((execution) => execution.taskId);
    expect(remoteTaskIds).toEqual(Array(4).fill(remoteTaskIds[0]));
  });

  test('cancels the remote task', async () => {
    const stream = await agent.streamMessage('slow');
    await stream.readUntil((event) => event.artifactUpdate);
    await agent.cancelTask(stream.events[0].task.id);
    await waitUntil(() => remote.canceledTaskIds.includes(remote.executions[0].taskId));
  });
});

describe('a Baton agent as the remote agent', () => {
  test.each([
    ['JSONRPC', '1.0'],
    ['HTTP+JSON', '1.0'],
    ['GRPC', '1.0'],
    ['JSONRPC', '0.3'],
    ['HTTP+JSON', '0.3'],
  ])('completes a multi-turn task over %s %s', async (binding, protocolVersion) => {
    const { url } = await baton.registerModuleAgent('researcher.mjs', { access: 'hidden' });
    const credentials = { type: 'apiKey', key: (await baton.createClient()).key };
    const proxy = await baton.registerRemoteAgent({ url, credentials, binding, protocolVersion });
    const { id: taskId } = await proxy.sendMessage('tides');
    const events = await (await proxy.streamMessage('yes', { taskId })).readAllEvents();
    expect(assembleArtifactTexts(events)[0].match(/^## /gm)).toHaveLength(2);
    expect(getArtifactTexts(await proxy.getTask(taskId))).toEqual(assembleArtifactTexts(events));
  });
});

describe('an answer', () => {
  test("names the remote agent's question, even if its caller does not", async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    await agent.sendMessage('yes', { taskId: (await agent.sendMessage('ask')).id });
    const { task, userMessage } = remote.executions[1];
    const question = task.history.findLast(({ parts }) => parts[0].content.value === 'Question 1');
    expect(userMessage.metadata).toEqual({ inReplyTo: question.messageId });
  });

  describe('to a Baton agent as the remote agent', () => {
    let remoteAgent, proxy, task;
    const sendAnswer = (text, { id: taskId, status }) =>
      proxy.sendMessage(text, { taskId, metadata: { inReplyTo: status.message.messageId } });
    beforeEach(async () => {
      remoteAgent = await baton.registerInlineAgent(
        async (turn) =>
          `${(await turn.ask('Pay 40?')).text}, ${(await turn.ask('Pay 4000?')).text}`,
      );
      const credentials = { type: 'apiKey', key: remoteAgent.key };
      proxy = await baton.registerRemoteAgent({ url: remoteAgent.url, credentials });
      task = await proxy.sendMessage();
    });

    test('is accepted for each question', async () => {
      const finishedTask = await sendAnswer('no', await sendAnswer('yes', task));
      expect(getArtifactTexts(finishedTask)).toEqual(['yes, no']);
    });

    test('is not applied to a question that the remote agent has asked since', async () => {
      const [{ id: taskId }] = (await remoteAgent.callMethod('ListTasks', {})).tasks;
      await remoteAgent.sendMessage('direct', { taskId });
      const askedAnew = await sendAnswer('yes', task);
      expect(getStatusText(askedAnew)).toBe('Pay 4000?');
      expect(getArtifactTexts(await sendAnswer('no', askedAnew))).toEqual(['direct, no']);
    });
  });
});

describe('a result over gRPC', () => {
  test('fails the task if it has a __proto__ key', async () => {
    const remote = await startRemoteAgent({ binding: 'GRPC' });
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    const parts = [{ text: 'echo' }, { data: { [PROTO_KEY_PLACEHOLDER]: 1 } }];
    expect(getStatusText(await agent.sendMessage({ parts }))).toContain('__proto__ is a key');
  });

  test.each(['1.0', '0.3'])('fails the task if a number may be rounded, in %s', async (version) => {
    const remote = await startRemoteAgent({ version, binding: 'GRPC' });
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    expect(getStatusText(await agent.sendMessage('rounded'))).toContain('parts[0].data.id');
  });
});

describe('identifier mapping', () => {
  let firstExecution, followUpExecution, otherCallerExecution;
  beforeAll(async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    const sharedIds = { contextId: 'default', messageId: '1' };
    const referenceTaskIds = [(await agent.sendMessage('a', sharedIds)).id];
    await agent.sendMessage('b', { contextId: 'default', referenceTaskIds });
    const otherCaller = agent.withKey((await baton.createClient()).key);
    await otherCaller.sendMessage('a', { ...sharedIds, referenceTaskIds });
    [firstExecution, followUpExecution, otherCallerExecution] = remote.executions;
  });

  test('reuses the remote context for a later task of the same context', () => {
    expect(followUpExecution.contextId).toBe(firstExecution.contextId);
  });

  test('maps referenceTaskIds to remote task IDs', () => {
    expect(followUpExecution.userMessage.referenceTaskIds).toEqual([firstExecution.taskId]);
  });

  test("omits a reference to another caller's task", () => {
    expect(otherCallerExecution.userMessage.referenceTaskIds).toEqual([]);
  });

  test('maps the same contextId to a distinct remote context for each caller', () => {
    const contextIds = [firstExecution.contextId, otherCallerExecution.contextId, 'default'];
    expect(new Set(contextIds).size).toBe(3);
  });

  test('maps the same messageId to a distinct remote ID for each caller', () => {
    expect(otherCallerExecution.userMessage.messageId).not.toBe(
      firstExecution.userMessage.messageId,
    );
  });

  test('uses one remote context for concurrent tasks of the same context', async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    remote.middleware = (_request, _response, next) => setTimeout(next, 150);
    const { contextId } = await agent.submitMessage('a');
    await agent.sendMessage('b', { contextId });
    const remoteContextIds = remote.executions.map((execution) => execution.contextId);
    expect(remoteContextIds).toEqual(Array(2).fill(remoteContextIds[0]));
  });
});

describe('the forwarded request', () => {
  let client, body, headers;
  beforeAll(async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url, forwardIdentity: true });
    client = await baton.createClient({ name: 'Café' });
    const params = { message: buildMessage({ metadata: { m: 1 } }), metadata: { r: 2 } };
    await agent
      .withKey(client.key)
      .callMethod('SendMessage', params, { 'A2A-Extensions': 'urn:test:extension' });
    ({ body, headers } = remote.requests.at(-1));
  });

  test('includes the metadata', () => {
    expect(body.params).toMatchObject({ metadata: { r: 2 }, message: { metadata: { m: 1 } } });
  });

  test('includes the requested extensions', () => {
    expect(headers['a2a-extensions']).toBe('urn:test:extension');
  });

  test("includes the caller's identity with forwardIdentity", () => {
    expect(headers).toMatchObject({
      'baton-caller-id': client.id,
      'baton-caller-name': 'Caf%C3%A9',
    });
  });

  test("omits the caller's API key", () => {
    expect(JSON.stringify(headers)).not.toContain(client.key);
  });
});

describe('large events', () => {
  test("fetches the task when an event exceeds the SDK client's size limit", async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    expect(getArtifactTexts(await agent.sendMessage('large'))[0]).toHaveLength(5_000_000);
  });
});

describe('cancellation', () => {
  test('of a suspended task reaches a remote agent that was unavailable', async () => {
    const remote = await startRemoteAgent();
    const agent = await baton.registerRemoteAgent({ url: remote.url });
    const { id } = await agent.sendMessage('ask');
    remote.stop();
    const canceledTask = await agent.cancelTask(id);
    await remote.start();
    await waitForRpcCall(remote, 'CancelTask');
    expect(await agent.getTask(id)).toEqual(canceledTask);
  });

  test.each([false, true])(
    'that races the first event reaches the remote agent (idempotent: %s)',
    async (idempotent) => {
      const taskCount = 12;
      const remote = await startRemoteAgent();
      const agent = await baton.registerRemoteAgent({ url: remote.url, idempotent });
      const pendingHandlers = [];
      remote.middleware = ({ body }, _, next) =>
        body?.method === 'SendStreamingMessage' ? pendingHandlers.push(next) : next();
      for (let delayMs = 0; delayMs < taskCount; delayMs++) {
        const { id } = await agent.submitMessage('slow');
        await waitUntil(() => pendingHandlers.length > 0);
        setTimeout(pendingHandlers.pop(), delayMs);
        await agent.cancelTask(id);
      }
      await waitUntil(() => new Set(remote.canceledTaskIds).size === taskCount);
    },
  );
});
