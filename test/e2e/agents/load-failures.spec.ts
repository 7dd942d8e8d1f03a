import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { buildPayingAgent, writeFiles } from './agent-files.js';

const baton = new TestCluster();
const AGENT_FILES = { 'pay.mjs': buildPayingAgent(`import price from 'price'`) };
const buildPackage = (price) => ({ 'node_modules/price/index.js': `module.exports = ${price}` });
let agent, suspendedTaskId;

async function startNode(role, files, env) {
  const directory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'agents-'));
  await writeFiles(directory, files);
  return baton.startNode({ BATON_ROLE: role, BATON_AGENTS_DIR: directory, ...env });
}

async function findLoadFailure(taskId) {
  const { body } = await baton.callAdminApi('GET', `tasks/${taskId}/timeline`);
  return body.handovers.find(({ kind }) => kind === 'load-failed');
}

beforeAll(async () => {
  await baton.initialize();
  const [worker] = await Promise.all([
    startNode('worker', { ...AGENT_FILES, ...buildPackage(40) }),
    startNode('api', {}),
  ]);
  agent = await baton.registerModuleAgent('pay.mjs');
  suspendedTaskId = (await agent.sendMessage()).id;
  await worker.stop();
});
afterAll(() => baton.destroy());

test("an API node without the files stores a worker's code", async () => {
  const { body } = await baton.callAdminApi('GET', `agents/${agent.slug}`);
  expect(body.codeDigest).toBeDefined();
});

test('a task fails if no worker loads its agent within BATON_LOAD_RETRY_MS', async () => {
  const worker = await startNode('worker', {}, { BATON_LOAD_RETRY_MS: '1000' });
  const task = await agent.sendMessage();
  await worker.stop();
  expect(getState(task)).toBe('FAILED');
  expect(getStatusText(task)).toContain('BATON_LOAD_RETRY_MS');
});

describe('with one worker that lacks a package, and one with another version of it', () => {
  let taskId, loadFailure;
  beforeAll(async () => {
    await startNode('worker', {});
    taskId = (await agent.submitMessage()).id;
    loadFailure = await waitUntil(() => findLoadFailure(taskId));
    await startNode('worker', buildPackage(4000));
  });

  test("a task's timeline names the package", () => {
    expect(loadFailure.reason).toContain("Cannot find package 'price'");
  });

  test('the worker with the package runs the task', async () => {
    expect(getStatusText(await agent.waitUntilSettled(taskId))).toBe('Pay 4000?');
  });

  test('an answer is not applied to the changed question', async () => {
    const task = await agent.sendMessage('yes', { taskId: suspendedTaskId });
    expect([getStatusText(task), getArtifactTexts(task)]).toEqual(['Pay 4000?', []]);
  });
});
