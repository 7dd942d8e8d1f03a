import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { PostgresServer, TERMINATE_CONNECTIONS_SQL } from '../../support/postgres-server.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { TestCluster, useTestCluster, useTestClusterFactory } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import {
  API_ROLE_ENV,
  runConcurrently,
  SHORT_LEASE_ENV,
  WORKER_ROLE_ENV,
} from './cluster-helpers.js';

const createCluster = useTestClusterFactory();

const fetchReadiness = async (node) => (await fetch(`${node.url}/health/ready`)).json();
const waitUntilUp = (node) => waitUntil(async () => (await fetchReadiness(node)).status === 'up');

describe('a PostgreSQL outage', () => {
  const postgres = new PostgresServer();
  const baton = new TestCluster();
  let agent, stream, outageResults;

  beforeAll(async () => {
    await postgres.initialize();
    await baton.initialize(SHORT_LEASE_ENV, 'postgres', postgres.url);
    await Promise.all([baton.startNode(), baton.startNode()]);
    agent = await baton.registerInlineAgent(async (turn) => {
      turn.signal.addEventListener('abort', () => recordCheckpoint('aborted'));
      await turn.progress();
      await waitAtBarrier('working');
      await turn.conversation();
      return `attempt ${turn.attempt}`;
    });
    stream = await agent.streamMessage('x', { contextId: 'known' });
    await baton.checkpoints.waitForCheckpoint('working');

    await postgres.crash();
    baton.checkpoints.releaseBarrier('working');
    outageResults = {
      listResponse: await agent.sendRpcRequest('ListTasks', {}),
      sendError: await agent.sendMessage('new').catch((error) => error),
      adminResponse: await baton.callAdminApi('GET', 'agents'),
      readiness: await fetchReadiness(baton.apiNode),
      livenessResponse: await fetch(`${baton.url}/health/live`),
    };
    await baton.checkpoints.waitForCheckpoint('aborted');
    await postgres.start();
  });
  afterAll(async () => {
    await baton.destroy();
    await postgres.destroy();
  });

  test('fails an A2A read with HTTP 503 and Retry-After', () => {
    const { status, headers } = outageResults.listResponse;
    expect([status, headers.get('retry-after')]).toEqual([503, '1']);
  });

  test('fails a new message with HTTP 503', () => {
    expect(outageResults.sendError).toMatchObject({ status: 503 });
  });

  test('fails an admin API request with HTTP 503', () => {
    expect(outageResults.adminResponse.status).toBe(503);
  });

  test('fails the readiness check', () => {
    expect(outageResults.readiness).toMatchObject({ status: 'down', checks: { database: 'down' } });
  });

  test('does not fail the liveness check', () => {
    expect(outageResults.livenessResponse.status).toBe(200);
  });

  test('does not increment the attempt of an interrupted run', async () => {
    expect(summarizeEvents(await stream.readAllEvents()).slice(-2)).toEqual([
      'chunk attempt 1',
      'COMPLETED',
    ]);
  });

  test('does not affect a task that is submitted after it', async () => {
    await waitUntilUp(baton.apiNode);
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});

describe('terminated PostgreSQL connections', () => {
  test('lose no stream event, although LISTEN is interrupted', async () => {
    const baton = await createCluster();
    await Promise.all([baton.startNode(API_ROLE_ENV), baton.startNode(WORKER_ROLE_ENV)]);
    const agent = await baton.registerInlineAgent((turn) =>
      waitAtBarrier('working').then(() => `attempt ${turn.attempt}`),
    );
    const stream = await agent.subscribeToTask((await agent.submitMessage()).id);
    await baton.checkpoints.waitForCheckpoint('working');
    await baton.runSql(TERMINATE_CONNECTIONS_SQL);
    baton.checkpoints.releaseBarrier('working');
    expect(summarizeEvents(await stream.readAllEvents()).slice(-2)).toEqual([
      'chunk attempt 1',
      'COMPLETED',
    ]);
  });
});

describe('a Redis outage', () => {
  const baton = useTestCluster(SHORT_LEASE_ENV, 'redis');
  let node, readiness, inlineTask, queuedTask, exitCode;

  beforeAll(async () => {
    node = baton.apiNode;
    const agent = await baton.registerModuleAgent('task-echo.mjs');
    await baton.redis.stop();
    readiness = await fetchReadiness(node);
    inlineTask = await agent.sendMessage();
    const { id } = await agent.submitMessage();

    await baton.redis.start();
    queuedTask = await agent.waitUntilSettled(id);
    await waitUntilUp(node);

    await baton.redis.stop();
    exitCode = await node.stop();
  });

  test('fails the readiness check', () => {
    expect(readiness).toEqual({ status: 'down', checks: { database: 'up', queue: 'down' } });
  });

  test('does not affect an inline task', () => {
    expect(getState(inlineTask)).toBe('COMPLETED');
  });

  test('delays a queued task until Redis restarts', () => {
    expect(getState(queuedTask)).toBe('COMPLETED');
  });

  test('does not prevent a graceful shutdown', () => {
    expect(exitCode).toBe(0);
    expect(node.output).not.toContain('Shutdown timed out');
  });
});

describe('Redis data loss', () => {
  test('is repaired by requeuing the tasks whose jobs were lost', async () => {
    const baton = await createCluster(SHORT_LEASE_ENV, 'redis');
    await baton.startNode(API_ROLE_ENV);
    const agent = await baton.registerModuleAgent('task-echo.mjs');
    const tasks = await runConcurrently(20, () => agent.submitMessage());
    await baton.redis.flushAll();
    await baton.startNode(WORKER_ROLE_ENV);
    for (const { id } of tasks)
      expect(getArtifactTexts(await agent.waitUntilSettled(id))).toEqual(['hello']);
  });
});
