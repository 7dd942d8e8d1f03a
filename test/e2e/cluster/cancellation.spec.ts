import { getState } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster({ BATON_SLOTS: '1' });
const { checkpoints } = baton;

describe('CancelTask', () => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => {
      const { text } = turn.input;
      turn.signal.addEventListener('abort', () => recordCheckpoint(`aborted ${text}`));
      if (text === 'ask') await turn.ask('?');
      else if (text !== 'complete') await waitAtBarrier(text);
    });
  });

  /** Starts a task that occupies the only worker slot until it is canceled. @returns Its ID. */
  async function startBlockedTask(barrierName) {
    const { id } = await agent.submitMessage(barrierName);
    await checkpoints.waitForCheckpoint(barrierName);
    return id;
  }

  const runQueuedTask = async () =>
    agent.waitUntilSettled((await agent.submitMessage('complete')).id);

  test('aborts a running task', async () => {
    const taskId = await startBlockedTask('running');
    expect(getState(await agent.cancelTask(taskId))).toBe('CANCELED');
    await checkpoints.waitForCheckpoint('aborted running');
  });

  test("ends a subscriber's stream", async () => {
    const taskId = await startBlockedTask('subscribed');
    const stream = await agent.subscribeToTask(taskId);
    await agent.cancelTask(taskId);
    expect(summarizeEvents(await stream.readAllEvents())).toEqual(['task WORKING', 'CANCELED']);
  });

  test('prevents a queued task from running', async () => {
    const runningTaskId = await startBlockedTask('blocking');
    const queuedTask = await agent.submitMessage('queued');
    expect(getState(await agent.cancelTask(queuedTask.id))).toBe('CANCELED');
    await agent.cancelTask(runningTaskId);
    await runQueuedTask();
    expect(checkpoints.getHitCount('queued')).toBe(0);
  });

  test('cancels a task that is waiting for input', async () => {
    const { id } = await agent.sendMessage('ask');
    expect(getState(await agent.cancelTask(id))).toBe('CANCELED');
  });

  test('is idempotent', async () => {
    const taskId = await startBlockedTask('canceled twice');
    await agent.cancelTask(taskId);
    expect(getState(await agent.cancelTask(taskId))).toBe('CANCELED');
  });

  test('rejects a completed task', async () => {
    const { id } = await runQueuedTask();
    await expect(agent.cancelTask(id)).rejects.toMatchObject({ code: -32002 });
  });
});
