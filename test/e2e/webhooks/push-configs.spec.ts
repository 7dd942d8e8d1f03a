import { summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import {
  ALLOW_LOOPBACK_ENV,
  ECHO_EVENTS,
  sendWithWebhook,
  waitForWebhookState,
} from './webhook-helpers.js';

const TASK_NOT_FOUND = { code: -32001 };

const baton = useTestCluster({ ...ALLOW_LOOPBACK_ENV, BATON_MAX_WEBHOOKS: '2' });
const receiver = useWebhookReceiver();

let echo;
beforeAll(async () => {
  echo = await baton.registerModuleAgent('task-echo.mjs');
});

const createConfig = (agent, taskId, { url }, id) =>
  agent.callMethod('CreateTaskPushNotificationConfig', { taskId, id, url });
const listConfigs = (agent, params) => agent.callMethod('ListTaskPushNotificationConfigs', params);

describe("a config's credentials", () => {
  let endpoint, task;
  beforeAll(async () => {
    endpoint = receiver.createEndpoint();
    const authentication = { scheme: 'Bearer', credentials: 'bearer-secret' };
    task = await sendWithWebhook(echo, { url: endpoint.url, token: 'my-token', authentication });
    await endpoint.waitForCompletion();
  });

  test('are sent as request headers', () => {
    expect(summarizeEvents(endpoint.payloads)).toEqual(ECHO_EVENTS);
    expect(endpoint.requests[0].headers).toMatchObject({
      'content-type': 'application/a2a+json',
      authorization: 'Bearer bearer-secret',
      'x-a2a-notification-token': 'my-token',
    });
  });

  test('are not exposed in the admin API or the database', async () => {
    const observableData = [
      await waitForWebhookState(baton, task.id, 'done'),
      await baton.runSql('SELECT * FROM webhooks, task_events'),
    ];
    expect(JSON.stringify(observableData)).not.toMatch(/bearer-secret|my-token|\/hook\//);
  });
});

describe('config deletion', () => {
  test('stops deliveries to that endpoint only', async () => {
    const agent = await baton.registerInlineAgent((turn) => turn.ask('?').then(() => {}));
    const { id: taskId } = await agent.sendMessage();
    const deletedEndpoint = receiver.createEndpoint();
    const retainedEndpoint = receiver.createEndpoint();
    await createConfig(agent, taskId, deletedEndpoint, 'deleted');
    await createConfig(agent, taskId, retainedEndpoint, 'retained');
    await deletedEndpoint.waitForRequests(1);
    await agent.callMethod('DeleteTaskPushNotificationConfig', { taskId, id: 'deleted' });
    await agent.sendMessage('go', { taskId });
    await retainedEndpoint.waitForCompletion();
    expect(summarizeEvents(deletedEndpoint.payloads)).toEqual(['task INPUT_REQUIRED']);
  });
});

describe("a task's configs", () => {
  let taskId, creationResults, otherClient;
  beforeAll(async () => {
    taskId = (await echo.sendMessage()).id;
    creationResults = await Promise.allSettled(
      Array.from({ length: 3 }, () => createConfig(echo, taskId, receiver.createEndpoint())),
    );
    otherClient = echo.withKey((await baton.createClient()).key);
  });

  test('are limited to BATON_MAX_WEBHOOKS under concurrent creation', () => {
    expect(creationResults.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
      expect.stringContaining('BATON_MAX_WEBHOOKS'),
    ]);
  });

  test('are listed in pages', async () => {
    const firstPage = await listConfigs(echo, { taskId, pageSize: 1 });
    const secondPage = await listConfigs(echo, { taskId, pageToken: firstPage.nextPageToken });
    expect(firstPage.configs).toHaveLength(1);
    expect(secondPage.configs).toHaveLength(1);
    expect(secondPage.nextPageToken).toBe('');
  });

  test('cannot be created by another client', async () => {
    const creation = createConfig(otherClient, taskId, receiver.createEndpoint());
    await expect(creation).rejects.toMatchObject(TASK_NOT_FOUND);
  });

  test('cannot be listed by another client', async () => {
    await expect(listConfigs(otherClient, { taskId })).rejects.toMatchObject(TASK_NOT_FOUND);
  });
});

describe('config validation', () => {
  test.each([
    [
      'a non-HTTP URL',
      (url) => ({ url: url.replace('http:', 'ftp:') }),
      'url: must be an http or https URL',
    ],
    [
      'credentials in the URL',
      (url) => ({ url: url.replace('//', '//me:secret@') }),
      'put them in authentication',
    ],
    [
      'a line break in the token',
      (url) => ({ url, token: 'a\r\nX-Injected: 1' }),
      'token: must be',
    ],
  ])('rejects %s', async (_, buildConfig, expectedError) => {
    const config = buildConfig(receiver.createEndpoint().url);
    await expect(sendWithWebhook(echo, config)).rejects.toThrow(expectedError);
  });
});
