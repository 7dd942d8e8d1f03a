import { Webhook } from 'standardwebhooks';
import { assembleArtifactTexts, summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import {
  ALLOW_LOOPBACK_ENV,
  ECHO_EVENTS,
  listDeliveries,
  sendWithWebhook,
  waitForWebhookState,
} from './webhook-helpers.js';

const baton = useTestCluster({
  ...ALLOW_LOOPBACK_ENV,
  BATON_WEBHOOK_RETRY_MS: '2500',
  BATON_WEBHOOK_TIMEOUT_MS: '1500',
});
const receiver = useWebhookReceiver();

let echo;
beforeAll(async () => {
  echo = await baton.registerModuleAgent('task-echo.mjs');
});

describe('payloads', () => {
  test('report every event of a task in order', async () => {
    const endpoint = receiver.createEndpoint();
    await sendWithWebhook(echo, endpoint);
    await endpoint.waitForCompletion();
    expect(summarizeEvents(endpoint.payloads)).toEqual(ECHO_EVENTS);
  });

  test('report a direct reply as a message', async () => {
    const endpoint = receiver.createEndpoint();
    await sendWithWebhook(await baton.registerModuleAgent('echo.mjs'), endpoint);
    await endpoint.waitForRequests(1);
    expect(summarizeEvents(endpoint.payloads)).toEqual(['message hello']);
  });

  test('report each event of a long task once, although every message repeats the config', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.ask('?');
      const chunks = Array.from({ length: 300 }, (_, index) => String(index).padEnd(3000));
      await turn.artifact('a', chunks.values());
    });
    const endpoint = receiver.createEndpoint();
    const { id: taskId } = await sendWithWebhook(agent, endpoint);
    const task = await sendWithWebhook(agent, endpoint, { taskId });
    await endpoint.waitForCompletion();
    expect(endpoint.requests).toHaveLength(305);
    expect(assembleArtifactTexts(endpoint.payloads)).toEqual(assembleArtifactTexts([{ task }]));
  });
});

describe('signatures', () => {
  const verifySignature = (key, { body, headers }) => new Webhook(key).verify(body, headers);

  describe("of an authenticated client's task", () => {
    const fetchWebhookKey = async (agent) =>
      (await (await agent.fetchPath('webhookKey')).json()).key;
    let endpoint;
    beforeAll(async () => {
      endpoint = receiver.createEndpoint();
      await sendWithWebhook(echo, endpoint);
      await endpoint.waitForRequests(1);
    });

    test("verify with the client's key", async () => {
      const key = await fetchWebhookKey(echo);
      expect(verifySignature(key, endpoint.requests[0])).toEqual(endpoint.payloads[0]);
    });

    test("do not verify with another client's key", async () => {
      const key = await fetchWebhookKey(echo.withKey((await baton.createClient()).key));
      expect(() => verifySignature(key, endpoint.requests[0])).toThrow('No matching signature');
    });
  });

  describe('of an anonymous task', () => {
    const getTaskKey = async (taskId) => (await agent.callMethod('GetWebhookKey', { taskId })).key;
    let agent, endpoint, task;
    beforeAll(async () => {
      const definition = { access: 'public', capabilities: { pushNotifications: true } };
      agent = (await baton.registerModuleAgent('task-echo.mjs', definition)).withKey(undefined);
      endpoint = receiver.createEndpoint();
      task = await sendWithWebhook(agent, endpoint);
      await endpoint.waitForRequests(1);
    });

    test("verify with the task's key", async () => {
      expect(verifySignature(await getTaskKey(task.id), endpoint.requests[0])).toBeDefined();
    });

    test('use a different key for each task', async () => {
      const otherTask = await agent.sendMessage();
      expect(await getTaskKey(otherTask.id)).not.toBe(await getTaskKey(task.id));
    });

    test('require taskId in GetWebhookKey', async () => {
      await expect(agent.callMethod('GetWebhookKey')).rejects.toThrow('taskId');
    });
  });
});

describe('a retry after HTTP 429', () => {
  let endpoint, rejectedRequest, retriedRequest;
  beforeAll(async () => {
    endpoint = receiver.createEndpoint(
      (response, requestNumber) =>
        requestNumber === 2 && response.writeHead(429, { 'Retry-After': '2' }),
    );
    await sendWithWebhook(echo, endpoint);
    await endpoint.waitForCompletion();
    [, rejectedRequest, retriedRequest] = endpoint.requests;
  });

  test('precedes the later events', () => {
    expect(summarizeEvents(endpoint.payloads)).toEqual(ECHO_EVENTS.toSpliced(1, 0, 'WORKING'));
  });

  test('has the same webhook-id', () => {
    expect(retriedRequest.headers['webhook-id']).toBe(rejectedRequest.headers['webhook-id']);
  });

  test('waits for Retry-After', () => {
    expect(retriedRequest.receivedAt - rejectedRequest.receivedAt).toBeGreaterThanOrEqual(2000);
  });
});

describe('stalled endpoints', () => {
  let stalledEndpoints, healthyEndpoint;
  beforeAll(async () => {
    stalledEndpoints = Array.from({ length: 50 }, () =>
      receiver.createEndpoint((_, requestNumber) => requestNumber === 1 && new Promise(() => {})),
    );
    await Promise.all(stalledEndpoints.map((endpoint) => sendWithWebhook(echo, endpoint)));
    healthyEndpoint = receiver.createEndpoint();
    await sendWithWebhook(echo, healthyEndpoint);
    await Promise.all(
      [healthyEndpoint, ...stalledEndpoints].map((endpoint) => endpoint.waitForCompletion()),
    );
  });

  test('do not delay deliveries to other endpoints', () => {
    const firstRetryAt = Math.min(
      ...stalledEndpoints.map(({ requests }) => requests[1].receivedAt),
    );
    expect(healthyEndpoint.requests.at(-1).receivedAt).toBeLessThan(firstRetryAt);
  });

  test('are retried after the timeout', () => {
    expect(summarizeEvents(stalledEndpoints[0].payloads)).toEqual([ECHO_EVENTS[0], ...ECHO_EVENTS]);
  });
});

describe('responses', () => {
  test('HTTP 200 with an unbounded body counts as delivered', async () => {
    const endpoint = receiver.createEndpoint(async (response) => {
      while (!response.closed)
        await new Promise((resolve) =>
          response.write(Buffer.alloc(65_536), () => setImmediate(resolve)),
        );
    });
    await waitForWebhookState(baton, (await sendWithWebhook(echo, endpoint)).id, 'done');
    expect(summarizeEvents(endpoint.payloads)).toEqual(ECHO_EVENTS);
  });

  test('HTTP 410 disables the webhook', async () => {
    const endpoint = receiver.createEndpoint((response) => response.writeHead(410));
    await waitForWebhookState(baton, (await sendWithWebhook(echo, endpoint)).id, 'gone');
    expect(endpoint.requests).toHaveLength(1);
  });
});

describe('a webhook that is dead-lettered after repeated redirects', () => {
  let redirectTarget, endpoint, taskId, webhook, failedDeliveries;
  beforeAll(async () => {
    redirectTarget = receiver.createEndpoint();
    endpoint = receiver.createEndpoint((response) =>
      response.writeHead(307, { Location: redirectTarget.url }),
    );
    taskId = (await sendWithWebhook(echo, endpoint)).id;
    webhook = await waitForWebhookState(baton, taskId, 'dead');
    failedDeliveries = await listDeliveries(baton, webhook.id);
  });

  test('has not followed the redirects', () => {
    expect(redirectTarget.requests).toEqual([]);
  });

  test('has a record of each failed attempt', () => {
    expect(webhook.failures).toBeGreaterThanOrEqual(2);
    expect(failedDeliveries).toMatchObject(
      Array(webhook.failures).fill({ event: 1, delivered: false, status: 307 }),
    );
  });

  test('can be redelivered from the failed event, then from a specified event', async () => {
    const redeliverPath = `webhooks/${webhook.id}/redeliver`;
    endpoint.handleRequest = () => {};
    expect((await baton.callAdminApi('POST', redeliverPath)).status).toBe(202);
    await waitForWebhookState(baton, taskId, 'done');
    await baton.callAdminApi('POST', redeliverPath, { from: 4 });
    await endpoint.waitForRequests(webhook.failures + 6);
    expect(summarizeEvents(endpoint.payloads).slice(webhook.failures)).toEqual([
      ...ECHO_EVENTS,
      'chunk hello',
      'COMPLETED',
    ]);
  });
});
