import { buildMessage } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { runConcurrently, WORKER_ROLE_ENV } from './cluster-helpers.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1' });
const receiver = useWebhookReceiver();

async function selectDistinctIds(table, column = 'task_id') {
  const rows = await baton.runSql(`SELECT DISTINCT ${column} AS id FROM ${table} ORDER BY 1`);
  return rows.map(({ id }) => id);
}

async function sendWithWebhook(agent, { url }) {
  const configuration = { taskPushNotificationConfig: { url } };
  return (await agent.callMethod('SendMessage', { message: buildMessage(), configuration })).task;
}

describe('retention', () => {
  let pendingWebhookTask, retainedTaskIds;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.step('one', () => 1);
      if (turn.input.text === 'ask') await turn.ask('?');
    });
    await runConcurrently(250, () => agent.sendMessage());
    await sendWithWebhook(agent, receiver.createEndpoint());
    const unfinishedTask = await agent.sendMessage('ask');
    const failingEndpoint = receiver.createEndpoint((response) => response.writeHead(500));
    pendingWebhookTask = await sendWithWebhook(agent, failingEndpoint);
    retainedTaskIds = [unfinishedTask.id, pendingWebhookTask.id].sort();
    expect(await selectDistinctIds('tasks', 'id')).toHaveLength(253);

    await baton.startNode({ ...WORKER_ROLE_ENV, BATON_RETENTION_MS: '1000' });
    await waitUntil(async () => (await selectDistinctIds('tasks', 'id')).length <= 2);
  });

  test('keeps only the tasks that are unfinished or have a pending webhook', async () => {
    expect(await selectDistinctIds('tasks', 'id')).toEqual(retainedTaskIds);
  });

  test.each(['task_events', 'task_steps'])('deletes the %s of a deleted task', async (table) => {
    expect(await selectDistinctIds(table)).toEqual(retainedTaskIds);
  });

  test('deletes the webhooks of a deleted task', async () => {
    expect(await selectDistinctIds('webhooks')).toEqual([pendingWebhookTask.id]);
  });

  test('deletes the deliveries of a deleted webhook', async () => {
    expect(await selectDistinctIds('webhook_deliveries', 'webhook_id')).toEqual(
      await selectDistinctIds('webhooks', 'id'),
    );
  });
});
