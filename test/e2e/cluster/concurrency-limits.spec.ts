import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { QUEUE_BACKENDS, useTestCluster } from '../../support/test-cluster.js';
import { runConcurrently, stopAdditionalNodes } from './cluster-helpers.js';

describe.each(QUEUE_BACKENDS)('concurrency limits on the %s queue backend', (backend) => {
  const baton = useTestCluster({ BATON_SLOTS: '4' }, backend);

  describe('BATON_SLOTS', () => {
    test('limits the concurrent runs on a node', async () => {
      const agent = await baton.registerInlineAgent(async () => {
        const activeCount = (globalThis.activeCount = (globalThis.activeCount ?? 0) + 1);
        await sleep(10);
        globalThis.activeCount--;
        return String(activeCount);
      });
      const tasks = await runConcurrently(60, () => agent.sendMessage());
      expect(Math.max(...tasks.map((task) => Number(getArtifactTexts(task))))).toBe(4);
    });
  });

  describe("an agent's concurrency limit", () => {
    let otherAgentTask, blockedRunCount, runIntervals;
    beforeAll(async () => {
      const nodes = [baton.apiNode, await baton.startNode()];
      const limitedAgent = await baton.registerInlineAgent(
        async () => {
          await waitAtBarrier('running');
          const startedAt = Date.now();
          await sleep(15);
          return { data: [startedAt, Date.now()] };
        },
        { concurrency: 3 },
      );
      const pendingTasks = runConcurrently(40, (index) =>
        limitedAgent.withNode(nodes[index % 2]).sendMessage(),
      );
      await baton.checkpoints.waitForCheckpoint('running', 3);
      const otherAgent = await baton.registerModuleAgent('task-echo.mjs', { execution: 'queue' });
      otherAgentTask = await otherAgent.sendMessage();
      blockedRunCount = baton.checkpoints.getHitCount('running');
      baton.checkpoints.releaseBarrier('running');
      runIntervals = (await pendingTasks).map((task) => task.artifacts[0].parts[0].data);
    });
    afterAll(() => stopAdditionalNodes(baton));

    test('applies across nodes', () => {
      const countActiveRuns = (time) =>
        runIntervals.filter(([startedAt, endedAt]) => startedAt <= time && time < endedAt).length;
      const activeCounts = runIntervals.map(([startedAt]) => countActiveRuns(startedAt));
      expect(blockedRunCount).toBe(3);
      expect(Math.max(...activeCounts)).toBeLessThanOrEqual(3);
    });

    test('does not block other agents', () => {
      expect(getState(otherAgentTask)).toBe('COMPLETED');
    });
  });
});
