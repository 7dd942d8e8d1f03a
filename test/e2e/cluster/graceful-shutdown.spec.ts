import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

// The lease outlasts the tests, so only the shutdown can requeue a task.
const baton = useTestCluster({ BATON_DRAIN_MS: '1000', BATON_LEASE_MS: '600000' });
const { checkpoints } = baton;

describe('a node that receives SIGTERM', () => {
  let agent, singleAttemptAgent, shortTask, longTask, singleAttemptTask, lastEventId, exitCode;
  beforeAll(async () => {
    const stoppingNode = baton.apiNode;
    const run = async (turn) => {
      await waitAtBarrier(turn.input.text);
      return `attempt ${turn.attempt}`;
    };
    agent = await baton.registerInlineAgent(run);
    singleAttemptAgent = await baton.registerInlineAgent(run, { attempts: 1 });
    const pendingShortTask = agent.sendMessage('short');
    longTask = await agent.submitMessage('long');
    singleAttemptTask = await singleAttemptAgent.submitMessage('single');
    const stream = await agent.subscribeToTask(longTask.id);
    for (const name of ['short', 'long', 'single']) await checkpoints.waitForCheckpoint(name);
    await baton.startNode();

    const pendingExitCode = stoppingNode.stop();
    await waitUntil(() => stoppingNode.output.includes('Stopping'));
    checkpoints.releaseBarrier('short');
    shortTask = await pendingShortTask;
    await stream.readAllEvents();
    lastEventId = stream.eventIds.at(-1);
    exitCode = await pendingExitCode;
    await checkpoints.waitForCheckpoint('long', 2);
  });

  test('exits with code 0', () => {
    expect(exitCode).toBe(0);
  });

  test('requeues a run that exceeds BATON_DRAIN_MS without incrementing its attempt', async () => {
    const headers = { 'Last-Event-ID': String(lastEventId) };
    checkpoints.releaseBarrier('long');
    const resumedStream = await agent.subscribeToTask(longTask.id, headers);
    expect(summarizeEvents(await resumedStream.readAllEvents()).slice(-2)).toEqual([
      'chunk attempt 1',
      'COMPLETED',
    ]);
  });

  test('completes a run that ends within BATON_DRAIN_MS', () => {
    expect(getArtifactTexts(shortTask)).toEqual(['attempt 1']);
    expect(checkpoints.getHitCount('short')).toBe(1);
  });

  test('fails an unfinished task that allows only one attempt', async () => {
    const task = await singleAttemptAgent.getTask(singleAttemptTask.id);
    expect(getStatusText(task)).toContain('must not run twice');
    expect(checkpoints.getHitCount('single')).toBe(1);
  });
});
