import { getArtifactTexts, getText } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { TestCluster, useTestClusterFactory } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import {
  getForwardedMessages,
  isForwardedEvent,
  listChildStates,
  registerChildAgent,
  registerParentAgent,
} from './child-task-helpers.js';

describe('recovery after a worker crash', () => {
  const baton = new TestCluster();
  let worker;
  beforeAll(async () => {
    await baton.initialize({ BATON_LEASE_MS: '1000' });
    await baton.startNode({ BATON_ROLE: 'api' });
    worker = await baton.startNode({ BATON_ROLE: 'worker' });
  });
  afterAll(() => baton.destroy());

  test('reattaches a parent to its child without forwarding a message twice', async () => {
    await registerChildAgent(baton, async (turn) => {
      await turn.step('one', () => turn.progress('One'));
      await waitAtBarrier('child');
      await turn.progress('Two');
      return 'result';
    });
    const stream = await (await registerParentAgent(baton)).streamMessage();
    await stream.readUntil(isForwardedEvent);
    await baton.checkpoints.waitForCheckpoint('child');
    await worker.kill();
    baton.checkpoints.releaseBarrier('child');
    worker = await baton.startNode({ BATON_ROLE: 'worker' });
    const events = await stream.readAllEvents();
    expect(getForwardedMessages(events).map(getText)).toEqual(['One', 'Two', 'result']);
    expect(await listChildStates(baton, events[0].task.id)).toEqual(['COMPLETED']);
  });

  test('cancels a child whose parent has already ended', async () => {
    await registerChildAgent(baton, async (turn) => turn.ask('Continue?'));
    const { id } = await (await registerParentAgent(baton)).sendMessage();
    expect(await listChildStates(baton, id)).toEqual(['INPUT_REQUIRED']);
    // Simulates a crash between canceling the parent and canceling its child.
    await baton.runSql("UPDATE tasks SET state = 'TASK_STATE_CANCELED' WHERE id = $1", [id]);
    await waitUntil(async () => (await listChildStates(baton, id)).join() === 'CANCELED');
  });
});

describe('isolated execution', () => {
  const createCluster = useTestClusterFactory();

  test('does not deadlock when a parent and its child need the only isolated process', async () => {
    const baton = await createCluster({ BATON_LEASE_MS: '2000', BATON_APART_PROCESSES: '1' });
    await baton.startNode();
    await registerChildAgent(baton, () => waitAtBarrier('child').then(() => 'result'));
    const parent = await registerParentAgent(baton);
    const { id } = await parent.submitMessage();
    await baton.checkpoints.waitForCheckpoint('child');
    await baton.apiNode.kill();
    // A second crash isolates both tasks. The parent's lease expires first.
    await baton.runSql("UPDATE tasks SET crashes = 1, lease_until = now() - interval '1 s'");
    await baton.runSql(
      "UPDATE tasks SET lease_until = now() + interval '3 s' WHERE parent_id IS NOT NULL",
    );
    baton.checkpoints.releaseBarrier('child');
    await baton.startNode();
    expect(getArtifactTexts(await parent.waitUntilSettled(id))).toEqual(['Got result']);
  });
});
