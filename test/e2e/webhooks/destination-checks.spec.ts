import { TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import {
  ALLOW_LOOPBACK_ENV,
  listDeliveries,
  sendWithWebhook,
  waitForWebhookState,
} from './webhook-helpers.js';

const baton = new TestCluster();
const receiver = useWebhookReceiver();

// `permissiveNode` accepts loopback URLs but delivers nothing, so `defaultNode` attempts them.
let permissiveNode, defaultNode;
beforeAll(async () => {
  await baton.initialize();
  permissiveNode = await baton.startNode({ ...ALLOW_LOOPBACK_ENV, BATON_ROLE: 'api' });
  defaultNode = await baton.startNode();
});
afterAll(() => baton.destroy());

describe.each(['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'])(
  'the loopback host %s without BATON_WEBHOOK_ALLOW',
  (host) => {
    let agent, endpoint, url;
    beforeEach(async () => {
      agent = await baton.registerModuleAgent('task-echo.mjs');
      endpoint = receiver.createEndpoint();
      url = endpoint.url.replace('127.0.0.1', host);
    });

    test('is rejected at registration, before a task is created', async () => {
      await expect(sendWithWebhook(agent.withNode(defaultNode), { url })).rejects.toThrow(
        'BATON_WEBHOOK_ALLOW',
      );
      expect((await agent.callMethod('ListTasks', {})).totalSize).toBe(0);
      expect(endpoint.requests).toEqual([]);
    });

    test('is rejected at delivery', async () => {
      const task = await sendWithWebhook(agent.withNode(permissiveNode), { url });
      const webhook = await waitForWebhookState(baton, task.id, 'active');
      const delivery = await waitUntil(async () => (await listDeliveries(baton, webhook.id))[0]);
      expect(delivery.error).toContain('BATON_WEBHOOK_ALLOW');
      expect(endpoint.requests).toEqual([]);
      expect((await agent.callMethod('ListTasks', {})).totalSize).toBe(1);
    });
  },
);
