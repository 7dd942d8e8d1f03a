import { createPostgresBackend, Queue } from 'bullmq';
import pg from 'pg';
import { getState } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { QUEUE_BACKENDS, useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { ALLOW_LOOPBACK_ENV, sendWithWebhook } from '../webhooks/webhook-helpers.js';
import { SHORT_LEASE_ENV } from './cluster-helpers.js';

/** Recovery does not run during a test, so a task that had to wait for it would time out. */
const LONG_LEASE_ENV = { BATON_LEASE_MS: '3600000' };

const receiver = useWebhookReceiver();

async function readTaskRow(baton, id) {
  const statement = 'SELECT epoch, queued_at::text AS "queuedAt" FROM tasks WHERE id = $1';
  return (await baton.runSql(statement, [id]))[0];
}

/** Submits a task whose first run postpones it by 100 years, and waits until that is committed. */
async function submitPostponedTask(baton, definition) {
  const agent = await baton.registerInlineAgent(async (turn) => {
    if ((await recordCheckpoint(turn.taskId)) === 1) turn.postpone(100 * 365 * 86_400_000);
  }, definition);
  const { id } = await agent.submitMessage();
  await waitUntil(async () => (await readTaskRow(baton, id)).epoch > 1);
  return { agent, id };
}

describe.each(QUEUE_BACKENDS)('on the %s queue backend', (backend) => {
  const baton = useTestCluster({ ...LONG_LEASE_ENV, ...ALLOW_LOOPBACK_ENV }, backend);
  const queues = {};
  let pool;

  beforeAll(() => {
    pool = new pg.Pool({
      connectionString: baton.env.DATABASE_URL,
      options: '-c search_path=bullmq',
    });
    for (const name of ['tasks', 'tasks-apart', 'webhooks']) {
      queues[name] = baton.redis
        ? new Queue(name, { connection: { url: baton.redis.url } })
        : new Queue(name, { connection: pool }, createPostgresBackend);
      queues[name].on('error', () => {});
    }
  });
  afterAll(async () => {
    await Promise.all(Object.values(queues).map((queue) => queue.close()));
    await pool.end();
  });

  const waitForDelayedJob = (queue, taskId) =>
    waitUntil(async () => (await queue.getDelayed()).find((job) => job.data.taskIds[0] === taskId));

  describe.each([
    ['a postponed task', 'tasks', {}, 0],
    ['a postponed task with a concurrency limit', 'tasks', { concurrency: 1 }, 0],
    ['a delayed task that is isolated', 'tasks-apart', {}, 2],
  ])('%s', (_, queueName, definition, crashCount) => {
    let agent, id, delayedJob;

    beforeEach(async () => {
      ({ agent, id } = await submitPostponedTask(baton, definition));
      delayedJob = await waitForDelayedJob(queues.tasks, id);
      await baton.runSql('UPDATE tasks SET crashes = $2 WHERE id = $1', [id, crashCount]);
    });

    test('is not changed by a job that is delivered again', async () => {
      const expectedRow = await readTaskRow(baton, id);
      const job = await queues[queueName].add(agent.slug, { taskIds: [id] });
      await waitUntil(() => job.isCompleted());
      expect(await readTaskRow(baton, id)).toEqual(expectedRow);
    });

    test('runs when it is due although its job arrives early', async () => {
      const [{ dueAt }] = await baton.runSql(
        `UPDATE tasks SET queued_at = now() + '500 ms' WHERE id = $1 RETURNING queued_at AS "dueAt"`,
        [id],
      );
      if (queueName === 'tasks') await delayedJob.promote();
      else await queues[queueName].add(agent.slug, { taskIds: [id] }, { delay: 1 });

      expect(getState(await agent.waitUntilSettled(id))).toBe('COMPLETED');
      const [{ claimedAt }] = await baton.runSql(
        'SELECT max(at) AS "claimedAt" FROM task_handovers WHERE task_id = $1',
        [id],
      );
      // The claim's statement starts, which sets `at`, just before it compares the times.
      expect(claimedAt - dueAt).toBeGreaterThan(-100);
    });
  });

  test('a webhook is retried after its backoff although its job arrives early', async () => {
    const endpoint = receiver.createEndpoint((response, requestNumber) => {
      if (requestNumber === 1) response.writeHead(503, { 'Retry-After': '3600' });
    });
    const { id } = await sendWithWebhook(
      await baton.registerModuleAgent('task-echo.mjs'),
      endpoint,
    );
    const delayedJob = await waitForDelayedJob(queues.webhooks, id);
    await baton.runSql("UPDATE webhooks SET not_before = now() + '500 ms'");
    await delayedJob.promote();
    await endpoint.waitForCompletion();
  });
});

describe('a postponed task', () => {
  const baton = useTestCluster(SHORT_LEASE_ENV, 'redis');
  const endDelay = (id) => baton.runSql('UPDATE tasks SET queued_at = now() WHERE id = $1', [id]);

  test('runs after its job was flushed, while one that is not due keeps waiting', async () => {
    const waitingTask = await submitPostponedTask(baton);
    const expectedRow = await readTaskRow(baton, waitingTask.id);
    const { agent, id } = await submitPostponedTask(baton);
    await baton.redis.flushAll();
    await endDelay(id);
    expect(getState(await agent.waitUntilSettled(id))).toBe('COMPLETED');
    expect(await readTaskRow(baton, waitingTask.id)).toEqual(expectedRow);
  });

  test('holds no concurrency permit although it was isolated', async () => {
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        if (turn.input.text !== 'postpone') return 'done';
        await waitAtBarrier('before postponing');
        turn.postpone(86_400_000);
      },
      { concurrency: 1 },
    );
    const { id } = await agent.submitMessage('postpone');
    await baton.checkpoints.waitForCheckpoint('before postponing');
    await baton.runSql('UPDATE tasks SET crashes = 2 WHERE id = $1', [id]);
    baton.checkpoints.releaseBarrier('before postponing');
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});
