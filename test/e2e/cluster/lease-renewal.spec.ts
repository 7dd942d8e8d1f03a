import pg from 'pg';
import { getArtifactTexts } from '../../support/a2a-client.js';
import { sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { ALLOW_LOOPBACK_ENV, sendWithWebhook } from '../webhooks/webhook-helpers.js';

const baton = useTestCluster({ ...ALLOW_LOOPBACK_ENV, BATON_LEASE_MS: '6000' });
const receiver = useWebhookReceiver();

const readValue = async (statement, values) =>
  Object.values((await baton.runSql(statement, values))[0])[0];

const readDeadline = (id) => readValue('SELECT lease_until FROM tasks WHERE id = $1', [id]);

/** Locks the rows that `query` selects until a statement waits for them and `operation` resolves. */
async function lockUntilAwaited(query, values, operation) {
  const client = await new pg.Client(baton.env.DATABASE_URL).connect();
  try {
    await client.query('BEGIN');
    await client.query(`${query} FOR UPDATE`, values);
    const isAwaitedSql = 'SELECT bool_or($1 = ANY (pg_blocking_pids(pid))) FROM pg_stat_activity';
    await waitUntil(() => readValue(isAwaitedSql, [client.processID]));
    await operation?.();
  } finally {
    await client.end();
  }
}

describe('a task that streams without pause', () => {
  let agent, id;

  beforeAll(async () => {
    // Each commit keeps the task's row locked for 100 ms, and the next one follows at once.
    await baton.runSql(`
      CREATE TABLE commits AS SELECT lease_until, now() AS started_at FROM tasks;
      CREATE FUNCTION record_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO commits VALUES (NEW.lease_until, now());
        PERFORM pg_sleep(0.1);
        RETURN NULL;
      END $$;
      CREATE TRIGGER record_commit AFTER UPDATE OF seq ON tasks
      FOR EACH ROW EXECUTE FUNCTION record_commit()`);
    agent = await baton.registerInlineAgent(async (turn) => {
      let isReleased = false;
      void waitAtBarrier('streaming').then(() => (isReleased = true));
      async function* generateChunks() {
        while (!isReleased) yield await sleep(5, '.');
      }
      await turn.artifact('dots', generateChunks());
      return `attempt ${turn.attempt}`;
    });
    ({ id } = await agent.submitMessage());
    const hasOutlastedLeaseSql = 'SELECT max(started_at) > min(lease_until) FROM commits';
    await waitUntil(() => readValue(hasOutlastedLeaseSql));
    baton.checkpoints.releaseBarrier('streaming');
    await agent.waitUntilSettled(id);
    await baton.runSql('DROP TRIGGER record_commit ON tasks');
  });

  test('runs once', async () => {
    expect(getArtifactTexts(await agent.getTask(id)).at(-1)).toBe('attempt 1');
  });

  test('has most of its lease left at every commit', async () => {
    const statement =
      "SELECT count(*)::integer FROM commits WHERE lease_until < started_at + '5 s'";
    expect(await readValue(statement)).toBe(0);
  });

  test('changes the indexed lease_until in only a few of its commits', async () => {
    const statement = 'SELECT count(DISTINCT lease_until)::float8 / count(*) FROM commits';
    expect(await readValue(statement)).toBeLessThan(0.5);
  });
});

describe('while another transaction locks the row of', () => {
  test('a task, renewal waits for it and still renews the other tasks', async () => {
    const agent = await baton.registerInlineAgent(() => waitAtBarrier('silent'));
    const [lockedTask, otherTask] = [await agent.submitMessage(), await agent.submitMessage()];
    const isWorking = async ({ id }) => (await agent.getTask(id)).status.state.endsWith('WORKING');
    await waitUntil(async () => (await isWorking(lockedTask)) && isWorking(otherTask));

    let lockedDeadline;
    await lockUntilAwaited('SELECT FROM tasks WHERE id = $1', [lockedTask.id], async () => {
      lockedDeadline = await readDeadline(lockedTask.id);
      const otherDeadline = await readDeadline(otherTask.id);
      await waitUntil(async () => (await readDeadline(otherTask.id)) > otherDeadline);
    });

    await waitUntil(async () => (await readDeadline(lockedTask.id)) > lockedDeadline);
    baton.checkpoints.releaseBarrier('silent');
  });

  test('a webhook, renewal waits for it', async () => {
    const response = Promise.withResolvers();
    const endpoint = receiver.createEndpoint(() => response.promise);
    await sendWithWebhook(await baton.registerModuleAgent('task-echo.mjs'), endpoint);
    await endpoint.waitForRequests(1);

    await lockUntilAwaited('SELECT FROM webhooks');

    response.resolve();
    await endpoint.waitForCompletion();
  });
});
