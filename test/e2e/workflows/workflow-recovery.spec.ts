import { getArtifactTexts } from '../../support/a2a-client.js';
import { buildStep, useWorkflowCluster } from './workflow-helpers.js';

const baton = useWorkflowCluster({ BATON_LEASE_MS: '1000', BATON_DRAIN_MS: '100' });

describe('a workflow whose node stops', () => {
  test.each(['SIGKILL', 'SIGTERM'])(
    'resumes after %s without repeating a step or a child task',
    async (signal) => {
      const [firstId, secondId] = [`first-${signal}`, `barrier-${signal}`];
      const workflow = await baton.registerWorkflowAgent([
        buildStep(firstId),
        buildStep(secondId, { needs: [firstId] }),
      ]);
      const { id } = await workflow.submitMessage();
      await baton.checkpoints.waitForCheckpoint(secondId);
      await baton.apiNode.stop(signal);
      baton.checkpoints.releaseBarrier(secondId);
      await baton.startNode();
      expect(getArtifactTexts(await workflow.waitUntilSettled(id))).toEqual([secondId]);
      expect(baton.checkpoints.getHitCount(firstId)).toBe(1);
      expect(await baton.listChildTasks(id)).toHaveLength(2);
    },
  );
});
