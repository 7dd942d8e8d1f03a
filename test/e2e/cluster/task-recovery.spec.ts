import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { recordCheckpoint, sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import {
  QUEUE_BACKENDS,
  useTestCluster,
  useTestClusterFactory,
} from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { runConcurrently, SHORT_LEASE_ENV } from './cluster-helpers.js';

describe.each(QUEUE_BACKENDS)('a task on the %s queue backend', (backend) => {
  const createCluster = useTestClusterFactory();

  test('does not repeat a recorded step or its output after a crash', async () => {
    const baton = await createCluster(SHORT_LEASE_ENV, backend);
    const node = await baton.startNode();
    const agent = await baton.registerInlineAgent(async (turn) => {
      async function* generateChunks() {
        yield 'one ';
        await waitAtBarrier('second chunk');
        yield 'two';
      }
      await turn.step('charge', () => recordCheckpoint('charged'));
      await turn.artifact('report', generateChunks());
    });
    const stream = await agent.streamMessage();
    await stream.readUntil((event) => event.artifactUpdate);
    await node.kill();
    baton.checkpoints.releaseBarrier('second chunk');
    await baton.startNode();
    const task = await agent.waitUntilSettled(stream.events[0].task.id);
    expect(getArtifactTexts(task)).toEqual(['one two']);
    expect(baton.checkpoints.getHitCount('charged')).toBe(1);
  });
});

describe('the recovery sweep', () => {
  const baton = useTestCluster(SHORT_LEASE_ENV);

  test('does not requeue a run that lasts longer than BATON_LEASE_MS', async () => {
    const agent = await baton.registerInlineAgent((turn) => sleep(4000, `attempt ${turn.attempt}`));
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['attempt 1']);
  });

  test('fails a crashed task that allows only one attempt', async () => {
    const agent = await baton.registerInlineAgent(() => waitAtBarrier('paying'), { attempts: 1 });
    const { id } = await agent.submitMessage();
    await baton.checkpoints.waitForCheckpoint('paying');
    await baton.apiNode.kill();
    await baton.startNode();
    expect(getStatusText(await agent.waitUntilSettled(id))).toContain('crashed or stalled');
    expect(baton.checkpoints.getHitCount('paying')).toBe(1);
  });

  test('dispatches throttled tasks once their concurrency limit is removed', async () => {
    const agent = await baton.registerInlineAgent(() => waitAtBarrier('running'), {
      concurrency: 1,
    });
    const tasks = await runConcurrently(5, () => agent.submitMessage());
    const countThrottledTasks = async () =>
      (await baton.runSql("SELECT FROM tasks WHERE queued_at = 'infinity'")).length;
    await waitUntil(async () => (await countThrottledTasks()) === 4);
    expect(baton.checkpoints.getHitCount('running')).toBeLessThanOrEqual(1);

    await baton.registerModuleAgent('echo.mjs', {}, agent.slug);
    await baton.checkpoints.waitForCheckpoint('running', 5);
    baton.checkpoints.releaseBarrier('running');
    for (const { id } of tasks) await agent.waitUntilSettled(id);
  });
});
