import { buildMessage, getState } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1' });

describe("when a message's push config cannot be stored", () => {
  let agent;

  beforeAll(async () => {
    agent = await baton.registerInlineAgent((turn) => turn.ask('Continue?'));
    await baton.runSql('ALTER TABLE webhooks ADD CONSTRAINT broken CHECK (false)');
  });

  const sendWithWebhook = (fields) =>
    agent.callMethod('SendMessage', {
      message: buildMessage('hello', fields),
      configuration: { taskPushNotificationConfig: { url: `${baton.url}/unused` } },
    });

  test('no task is created', async () => {
    await expect(sendWithWebhook({ contextId: 'atomic' })).rejects.toThrow('Internal error');

    expect((await agent.callMethod('ListTasks', { contextId: 'atomic' })).tasks).toEqual([]);
  });

  test('an answer is not applied', async () => {
    const { id: taskId } = await agent.sendMessage();

    await expect(sendWithWebhook({ taskId })).rejects.toThrow('Internal error');

    expect(getState(await agent.getTask(taskId))).toBe('INPUT_REQUIRED');
  });
});
