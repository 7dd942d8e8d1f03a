import { RetryableError } from '../../../src/index.js';
import { getArtifactTexts } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestClusterFactory } from '../../support/test-cluster.js';

const createCluster = useTestClusterFactory();

describe('a step whose failure the agent has caught', () => {
  test('does not run again after a crash during its fallback', async () => {
    const baton = await createCluster({ BATON_LEASE_MS: '2000' });
    const node = await baton.startNode();
    const agent = await baton.registerInlineAgent((turn) =>
      turn
        .step('card', async () => {
          if ((await recordCheckpoint('card')) === 1) throw new Error('Declined');
          return 'paid by card';
        })
        .catch(() =>
          turn.step('invoice', () => waitAtBarrier('invoice').then(() => 'paid by invoice')),
        ),
    );
    const { id } = await agent.submitMessage();
    await baton.checkpoints.waitForCheckpoint('invoice');

    await node.kill();
    baton.checkpoints.releaseBarrier('invoice');
    await baton.startNode();

    expect(getArtifactTexts(await agent.waitUntilSettled(id))).toEqual(['paid by invoice']);
  });

  test('runs again in the next attempt if it is the cause of the thrown error', async () => {
    const baton = await createCluster();
    await baton.startNode();
    const agent = await baton.registerInlineAgent(
      (turn) =>
        turn
          .step('card', async () => {
            if ((await recordCheckpoint('card')) === 1) throw new Error('Timeout');
            return 'paid by card';
          })
          .catch(async (cause) => {
            await turn.step('notify', () => {});
            throw new RetryableError('Try again', { cause });
          }),
      { backoffMs: 0 },
    );

    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['paid by card']);
  });
});
