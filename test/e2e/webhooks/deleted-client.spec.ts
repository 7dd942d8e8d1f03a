import { useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1' });
const receiver = useWebhookReceiver();

test("deleting a client deletes its webhooks, and no other client's", async () => {
  const agent = await baton.registerInlineAgent((turn) => turn.ask('Continue?'));
  const clients = [await baton.createClient(), await baton.createClient()];
  const taskIds = [];
  for (const { key } of clients) {
    const caller = agent.withKey(key);
    const { id: taskId } = await caller.sendMessage();
    const endpoint = receiver.createEndpoint();
    await caller.callMethod('CreateTaskPushNotificationConfig', { taskId, url: endpoint.url });
    taskIds.push(taskId);
  }

  await baton.callAdminApi('DELETE', `clients/${clients[0].id}`);

  const { items } = (await baton.callAdminApi('GET', 'webhooks')).body;
  expect(items.map(({ taskId }) => taskId)).toEqual([taskIds[1]]);
});
