import pg from 'pg';
import { buildMessage, getArtifactTexts, getState } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { runConcurrently } from './cluster-helpers.js';

const baton = useTestCluster({
  BATON_MAX_PENDING_SENDS: '5',
  BATON_MAX_PENDING_BYTES: '1000000',
  BATON_SLOTS: '2',
});

describe('BATON_MAX_PENDING_SENDS while the database is blocked', () => {
  const errors = [];
  let agent, acceptedTasks, laterTask;
  beforeAll(async () => {
    agent = await baton.registerModuleAgent('task-echo.mjs');
    await agent.sendMessage();
    const lockConnection = new pg.Client(baton.env.DATABASE_URL);
    await lockConnection.connect();
    await lockConnection.query('BEGIN; LOCK task_events');
    const pendingTasks = runConcurrently(20, () =>
      agent.sendMessage().catch((error) => void errors.push(error)),
    );
    await waitUntil(() => errors.length === 15).finally(() => lockConnection.end());
    acceptedTasks = (await pendingTasks).filter(Boolean);
    laterTask = await agent.sendMessage();
  });

  test('rejects the excess messages with HTTP 503', () => {
    expect(errors[0]).toMatchObject({
      status: 503,
      message: expect.stringContaining('BATON_MAX_PENDING_SENDS'),
    });
  });

  test('completes the messages within the limit', () => {
    expect(acceptedTasks.map(getState)).toEqual(Array(5).fill('COMPLETED'));
  });

  test('accepts a message once the database is unblocked', () => {
    expect(getState(laterTask)).toBe('COMPLETED');
  });

  test('creates no task for a rejected message', async () => {
    expect((await agent.callMethod('ListTasks', {})).totalSize).toBe(7);
  });
});

describe('BATON_MAX_PENDING_BYTES while a large request is pending', () => {
  const largeText = 'x'.repeat(600_000);
  let agent, largeResponse, smallTask;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async ({ input }) => {
      if (input.text !== 'small') await waitAtBarrier('large');
      return 'Done';
    });
    const pendingTask = agent.sendMessage(largeText);
    await baton.checkpoints.waitForCheckpoint('large');
    const response = await agent.sendRpcRequest('SendMessage', {
      message: buildMessage(largeText),
    });
    largeResponse = {
      status: response.status,
      headers: response.headers,
      body: await response.text(),
    };
    smallTask = await agent.sendMessage('small');
    baton.checkpoints.releaseBarrier('large');
    await pendingTask;
  });

  test('rejects another large request with HTTP 503', () => {
    expect(largeResponse.status).toBe(503);
    expect(largeResponse.headers.get('retry-after')).toBe('1');
    expect(largeResponse.body).toContain('BATON_MAX_PENDING_BYTES');
  });

  test('accepts a small request', () => {
    expect(getArtifactTexts(smallTask)).toEqual(['Done']);
  });

  test('accepts a large request once the pending one has completed', async () => {
    expect(getArtifactTexts(await agent.sendMessage(largeText))).toEqual(['Done']);
  });
});
