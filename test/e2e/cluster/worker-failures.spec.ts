import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import {
  createEventPublisher,
  randomUUID,
  recordCheckpoint,
  waitAtBarrier,
} from '../../support/agent-helpers.js';
import { assembleArtifactTexts } from '../../support/sse-reader.js';
import { TestCluster } from '../../support/test-cluster.js';
import {
  API_ROLE_ENV,
  runConcurrently,
  SHORT_LEASE_ENV,
  stopAdditionalNodes,
  WORKER_ROLE_ENV,
} from './cluster-helpers.js';

// The tests share an API node. Each starts its own workers.
const baton = new TestCluster();
const { checkpoints } = baton;
beforeAll(async () => (await baton.initialize({ BATON_LEASE_MS: '2000' })).startNode(API_ROLE_ENV));
afterEach(() => stopAdditionalNodes(baton));
afterAll(() => baton.destroy());

describe('a stalled worker', () => {
  test('is fenced when it resumes after its lease has expired', async () => {
    const workerEnv = { ...WORKER_ROLE_ENV, ...SHORT_LEASE_ENV };
    const stalledWorker = await baton.startNode(workerEnv);
    const agent = await baton.registerExecutorAgent(
      async (context, eventBus) => {
        const publisher = createEventPublisher(context, eventBus);
        const artifactId = randomUUID();
        const runNumber = await recordCheckpoint('run');
        publisher.publishChunk(artifactId, `start ${runNumber}, `);
        await waitAtBarrier(`run ${runNumber}`);
        publisher.publishChunk(artifactId, `end ${runNumber}`, true);
        publisher.publishStatus('COMPLETED');
      },
      {},
      () => recordCheckpoint('aborted'),
    );
    const { id } = await agent.submitMessage();
    const stream = await agent.subscribeToTask(id);
    await checkpoints.waitForCheckpoint('run 1');
    stalledWorker.child.kill('SIGSTOP');
    try {
      await baton.startNode(workerEnv);
      await checkpoints.waitForCheckpoint('run 2');
    } finally {
      stalledWorker.child.kill('SIGCONT');
    }
    await checkpoints.waitForCheckpoint('aborted');
    checkpoints.releaseBarrier('run 1');
    checkpoints.releaseBarrier('run 2');

    expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual(['start 2, end 2']);
    expect(getArtifactTexts(await agent.getTask(id))).toEqual(['start 2, end 2']);
  });
});

describe('a task that repeatedly crashes its worker', () => {
  test('fails without failing the other tasks of that worker', async () => {
    let worker = await baton.startNode(WORKER_ROLE_ENV);
    const healthyAgent = await baton.registerInlineAgent(async (turn) => {
      await waitAtBarrier(`healthy ${turn.attempt}`);
      return `attempt ${turn.attempt}`;
    });
    const crashingAgent = await baton.registerInlineAgent(async (turn) => {
      await waitAtBarrier(`crashing ${turn.attempt}`);
      process.kill(process.pid, 'SIGKILL');
    });
    const crashingTask = crashingAgent.sendMessage();
    const healthyTasks = runConcurrently(2, () => healthyAgent.sendMessage());
    for (const attempt of [1, 2, 3]) {
      await checkpoints.waitForCheckpoint(`healthy ${attempt}`, 2);
      checkpoints.releaseBarrier(`crashing ${attempt}`);
      // The third attempt runs in an isolated process, so the worker survives it.
      if (attempt < 3) worker = await worker.exited.then(() => baton.startNode(WORKER_ROLE_ENV));
    }
    expect(getStatusText(await crashingTask)).toContain('crashed or stalled');
    checkpoints.releaseBarrier('healthy 3');
    expect((await healthyTasks).map(getArtifactTexts)).toEqual([['attempt 3'], ['attempt 3']]);
    expect(worker.isRunning).toBe(true);
    expect(checkpoints.getHitCount('crashing 4')).toBe(0);
  });
});
