import { randomBytes } from 'node:crypto';
import { buildMessage } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1' });
const receiver = useWebhookReceiver();

describe('after a start with BATON_PREVIOUS_SECRET_KEY', () => {
  let agent, task, webhookKey, previousKeyStart;

  beforeAll(async () => {
    agent = await baton.registerModuleAgent('task-echo.mjs');
    const taskPushNotificationConfig = { url: receiver.createEndpoint().url, token: 'token' };
    ({ task } = await agent.callMethod('SendMessage', {
      message: buildMessage(),
      configuration: { taskPushNotificationConfig },
    }));
    webhookKey = await agent.callMethod('GetWebhookKey');
    await baton.apiNode.stop();

    const newKey = randomBytes(32).toString('hex');
    const rotatingNode = await baton.startNode({
      BATON_SECRET_KEY: newKey,
      BATON_PREVIOUS_SECRET_KEY: baton.env.BATON_SECRET_KEY,
    });
    await rotatingNode.stop();
    previousKeyStart = baton.startNode();
    await previousKeyStart.catch(() => {});
    await baton.startNode({ BATON_SECRET_KEY: newKey });
  });

  test('a node with the previous key does not start', async () => {
    await expect(previousKeyStart).rejects.toThrow('BATON_SECRET_KEY is not the key');
  });

  test('the new key decrypts a stored webhook token', async () => {
    const { configs } = await agent.callMethod('ListTaskPushNotificationConfigs', {
      taskId: task.id,
    });
    expect(configs[0].token).toBe('token');
  });

  test('the webhook signing key is unchanged', async () => {
    expect(await agent.callMethod('GetWebhookKey')).toEqual(webhookKey);
  });

  test('the new key decrypts the card signing key', async () => {
    expect((await agent.fetchPath('.well-known/agent-card.json')).status).toBe(200);
  });
});
