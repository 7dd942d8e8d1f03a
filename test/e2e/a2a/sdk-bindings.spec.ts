import * as sdk from '@a2a-js/sdk';
import { randomBytes } from 'node:crypto';
import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { FIXTURE_EXTENSION_URI, registerFixtureAgent } from '../../support/fixture-agent.js';
import {
  BINDINGS,
  buildSendRequest,
  collectEvents,
  createSdkClient,
} from '../../support/sdk-client.js';
import { assembleArtifactTexts, summarizeEvents } from '../../support/sse-reader.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';

const baton = useTestCluster({
  BATON_WEBHOOK_ALLOW: '127.0.0.1',
  BATON_MAX_REQUEST_BYTES: '7500000',
});
const receiver = useWebhookReceiver();
let agent;
beforeAll(async () => (agent = await registerFixtureAgent(baton)));

describe.each(BINDINGS)('A2A 1.0 SDK client over %s', (binding) => {
  let client;
  const sendMessage = async (...args) =>
    sdk.Task.toJSON(await client.sendMessage(buildSendRequest(...args)));
  const streamMessage = (...args) =>
    collectEvents(client.sendMessageStream(buildSendRequest(...args)));
  const getTask = async (id) => sdk.Task.toJSON(await client.getTask({ id }));

  beforeAll(async () => {
    client = await createSdkClient(agent.url, (await baton.createClient()).key, binding);
  });

  describe('a message with every part type', () => {
    const parts = [
      { text: 'é \0' },
      { data: { list: [1, null] } },
      { raw: randomBytes(100_000).toString('base64'), filename: 'a.bin', mediaType: 'a/b' },
      { url: 'https://files.example/a' },
    ];
    let task;
    beforeAll(async () => (task = await sendMessage({ parts })));

    test('round-trips unchanged', () => {
      expect(task.artifacts[0].parts).toEqual(parts);
    });

    test('is returned identically by GetTask', async () => {
      expect(await getTask(task.id)).toEqual(task);
    });

    test('is omitted by GetTask when historyLength is 0', async () => {
      expect((await client.getTask({ id: task.id, historyLength: 0 })).history).toEqual([]);
    });
  });

  describe('messaging', () => {
    test('activates only the requested extensions that the agent declares', async () => {
      const serviceParameters = {
        'A2A-Extensions': `${FIXTURE_EXTENSION_URI},https://unknown.example`,
      };
      const reply = await client.sendMessage(buildSendRequest('reply'), { serviceParameters });
      expect(reply.parts[0].content.value).toBe(`1.0 ${FIXTURE_EXTENSION_URI}`);
    });

    test('streams each turn of a multi-turn task', async () => {
      const firstTurn = await streamMessage('ask');
      const secondTurn = await streamMessage('this', { taskId: firstTurn[0].task.id });
      expect(summarizeEvents(firstTurn)).toEqual(['task SUBMITTED', 'INPUT_REQUIRED']);
      expect(summarizeEvents(secondTurn)).toEqual(['task WORKING', 'chunk this', 'COMPLETED']);
    });

    test('preserves a surrogate pair that is split between chunks', async () => {
      const events = await streamMessage('split');
      expect(assembleArtifactTexts(events)).toEqual(['😀 \0']);
      expect(getArtifactTexts(await getTask(events[0].task.id))).toEqual(['😀 \0']);
    });

    test('delivers a cancellation to a subscriber', async () => {
      const { id } = await sendMessage(`wait ${binding}`, {}, { returnImmediately: true });
      await baton.checkpoints.waitForCheckpoint(`wait ${binding}`);
      const stream = client.resubscribeTask({ id });
      expect((await stream.next()).value.payload.value.id).toBe(id);
      expect(getState(sdk.Task.toJSON(await client.cancelTask({ id })))).toBe('CANCELED');
      expect(summarizeEvents(await collectEvents(stream)).at(-1)).toBe('CANCELED');
    });
  });

  describe('ListTasks', () => {
    const contextId = `context ${binding}`;
    const listTasks = (params) =>
      client.listTasks(sdk.ListTasksRequest.fromJSON({ contextId, ...params }));
    beforeAll(async () => {
      for (const text of ['one', 'ask', 'two']) await sendMessage(text, { contextId });
    });

    test('paginates the tasks that match a status filter', async () => {
      const status = 'TASK_STATE_COMPLETED';
      const firstPage = await listTasks({ status, pageSize: 1, includeArtifacts: true });
      const secondPage = await listTasks({ status, pageToken: firstPage.nextPageToken });
      expect(firstPage.totalSize).toBe(2);
      expect(firstPage.tasks[0].artifacts).toHaveLength(1);
      expect(secondPage.tasks).toHaveLength(1);
    });

    test('filters by statusTimestampAfter', async () => {
      expect((await listTasks({ statusTimestampAfter: '2999-01-01T00:00:00Z' })).tasks).toEqual([]);
    });
  });

  describe('push notification configs', () => {
    let taskId, endpoint, input, config;
    const listConfigs = async () => {
      const request = sdk.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId });
      return (await client.listTaskPushNotificationConfig(request)).configs;
    };

    beforeEach(async () => {
      taskId = (await sendMessage('ask')).id;
      endpoint = receiver.createEndpoint();
      const authentication = { scheme: 'Bearer', credentials: 'c' };
      input = { taskId, url: endpoint.url, token: 't', authentication };
      config = await client.createTaskPushNotificationConfig(
        sdk.TaskPushNotificationConfig.fromJSON(input),
      );
    });

    test('stores a created config', async () => {
      expect(config).toMatchObject(input);
      expect(await client.getTaskPushNotificationConfig({ taskId, id: config.id })).toEqual(config);
      expect(await listConfigs()).toEqual([config]);
    });

    test("delivers the task's completion to the config's URL", async () => {
      await sendMessage('go', { taskId });
      await endpoint.waitForCompletion();
    });

    test('deletes a config idempotently', async () => {
      const configRef = { taskId, id: config.id };
      await client.deleteTaskPushNotificationConfig(configRef);
      await client.deleteTaskPushNotificationConfig(configRef);
      expect(await listConfigs()).toEqual([]);
      await expect(client.getTaskPushNotificationConfig(configRef)).rejects.toMatchObject({
        name: 'TaskNotFoundError',
      });
    });
  });

  describe('GetExtendedAgentCard', () => {
    test('includes the authenticatedOnly skills', async () => {
      expect((await client.getAgentCard()).skills.map(({ id }) => id)).toEqual(['open', 'staff']);
    });
  });

  describe('errors', () => {
    test("throws TaskNotFoundError for another caller's task", async () => {
      const { id } = await agent.sendMessage('ask');
      await expect(client.getTask({ id })).rejects.toMatchObject({ name: 'TaskNotFoundError' });
    });

    test('throws TaskNotCancelableError when canceling a completed task', async () => {
      const { id } = await sendMessage('one');
      await expect(client.cancelTask({ id })).rejects.toMatchObject({
        name: 'TaskNotCancelableError',
      });
    });

    test('throws UnsupportedOperationError when subscribing to a completed task', async () => {
      const { id } = await sendMessage('one');
      await expect(collectEvents(client.resubscribeTask({ id }))).rejects.toMatchObject({
        name: 'UnsupportedOperationError',
      });
    });

    test('names the field that fails validation', async () => {
      await expect(sendMessage({ messageId: '' })).rejects.toThrow(
        'message.messageId: is required',
      );
    });

    test('rejects a request larger than BATON_MAX_REQUEST_BYTES', async () => {
      await expect(sendMessage('x'.repeat(8_000_000))).rejects.toThrow('7500000');
    });

    test('rejects data nested deeper than BATON_MAX_JSON_DEPTH', async () => {
      const data = JSON.parse(`${'['.repeat(101)}${']'.repeat(101)}`);
      await expect(sendMessage({ parts: [{ data }] })).rejects.toThrow('BATON_MAX_JSON_DEPTH');
    });
  });

  describe('authentication', () => {
    const sendWithKey = async (key) =>
      (await createSdkClient(agent.url, key, binding)).sendMessage(buildSendRequest('x'));

    test('rejects a request without a key', async () => {
      await expect(sendWithKey(undefined)).rejects.toThrow('Send an API key');
    });

    test('rejects a key without a grant', async () => {
      const { key } = await baton.createClient({ agents: [] });
      await expect(sendWithKey(key)).rejects.toThrow('no grant');
    });

    test('accepts the admin key', async () => {
      expect((await sendWithKey(ADMIN_KEY)).artifacts).toHaveLength(1);
    });
  });
});
