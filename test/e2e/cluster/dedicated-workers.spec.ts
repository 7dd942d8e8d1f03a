import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { recordCheckpoint } from '../../support/agent-helpers.js';
import { assembleArtifactTexts } from '../../support/sse-reader.js';
import { QUEUE_BACKENDS, TestCluster } from '../../support/test-cluster.js';
import { API_ROLE_ENV, stopAdditionalNodes, WORKER_ROLE_ENV } from './cluster-helpers.js';

describe.each(QUEUE_BACKENDS)('dedicated workers on the %s queue backend', (backend) => {
  // Each nested block submits tasks before it starts a worker, and stops that worker afterwards.
  const baton = new TestCluster();
  beforeAll(async () => (await baton.initialize({}, backend)).startNode(API_ROLE_ENV));
  afterAll(() => baton.destroy());

  describe('node roles', () => {
    let agent, queuedTask, loadCountWithoutWorker, worker, workerPid;
    beforeAll(async () => {
      const fileName = await baton.writeAgentModule(
        '(await recordCheckpoint("loaded"), { run: () => String(process.pid) })',
      );
      agent = await baton.registerModuleAgent(fileName);
      queuedTask = await agent.getTask((await agent.submitMessage()).id);
      loadCountWithoutWorker = baton.checkpoints.getHitCount('loaded');
      worker = await baton.startNode(WORKER_ROLE_ENV);
      workerPid = String(worker.child.pid);
    });
    afterAll(() => stopAdditionalNodes(baton));

    test('an API node runs no agent code', () => {
      expect(getState(queuedTask)).toBe('SUBMITTED');
      expect(loadCountWithoutWorker).toBe(0);
    });

    test('a worker runs a task that was queued before it started', async () => {
      expect(getArtifactTexts(await agent.waitUntilSettled(queuedTask.id))).toEqual([workerPid]);
    });

    test("an API node streams a worker's events", async () => {
      const events = await (await agent.streamMessage()).readAllEvents();
      expect(assembleArtifactTexts(events)).toEqual([workerPid]);
    });

    test('a worker serves the readiness endpoint', async () => {
      expect((await fetch(`${worker.url}/health/ready`)).status).toBe(200);
    });

    test('a worker does not serve the A2A API', async () => {
      expect((await agent.withNode(worker).sendRpcRequest('ListTasks', {})).status).toBe(404);
    });

    test('an API node rejects an invalid module when a worker is available', async () => {
      await expect(baton.registerModuleAgent(await baton.writeAgentModule('4'))).rejects.toThrow(
        'default export must be',
      );
    });
  });

  describe('fair scheduling', () => {
    const backlogTasks = [];
    let backloggedAgent, otherAgent, otherTask;
    const getRunNumber = async (agent, { id }) =>
      Number(getArtifactTexts(await agent.waitUntilSettled(id)));

    beforeAll(async () => {
      const secondApiNode = await baton.startNode(API_ROLE_ENV);
      const run = async () => String(await recordCheckpoint('run'));
      backloggedAgent = await baton.registerInlineAgent(run);
      otherAgent = await baton.registerInlineAgent(run);
      while (backlogTasks.length < 100) backlogTasks.push(await backloggedAgent.submitMessage());
      otherTask = await otherAgent.withNode(secondApiNode).submitMessage();
      await baton.startNode({ ...WORKER_ROLE_ENV, BATON_SLOTS: '1' });
    });
    afterAll(() => stopAdditionalNodes(baton));

    test("one agent's backlog does not starve another agent", async () => {
      expect(await getRunNumber(otherAgent, otherTask)).toBeLessThan(5);
    });

    test("an agent's tasks run in submission order", async () => {
      const runNumbers = await Promise.all(
        backlogTasks.map((task) => getRunNumber(backloggedAgent, task)),
      );
      expect(runNumbers).toEqual(runNumbers.toSorted((left, right) => left - right));
    });
  });
});
