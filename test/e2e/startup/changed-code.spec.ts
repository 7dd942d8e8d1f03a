import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { buildPayingAgent, writeFiles } from '../agents/agent-files.js';

const buildFiles = (price) => ({
  'pay.mjs': buildPayingAgent(`import { price } from './price.mjs'`),
  'price.mjs': `export const price = ${price};`,
});
const WORKING_SOURCE = `export default { run: () => 'works' };`;
const BROKEN_SOURCES = {
  'syntax-error': 'export default {',
  'throws-on-import': 'throw new Error("no license");',
  'missing-import': `import './absent.mjs';`,
};
const UNUSABLE_SLUGS = [...Object.keys(BROKEN_SOURCES), 'removed'];

const baton = new TestCluster();
const agents = {};
const readAdmin = async (path) => (await baton.callAdminApi('GET', path)).body;
let oldTaskId, firstReleaseTaskId, newNodes;

async function startNodeWithPrice(price, env) {
  const directory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'agents-'));
  await writeFiles(directory, buildFiles(price));
  return baton.startNode({ BATON_AGENTS_DIR: directory, ...env });
}

beforeAll(async () => {
  const oldNode = await (await baton.initialize()).startNode();
  await writeFiles(baton.agentsDirectory, buildFiles(40));
  for (const slug of ['pay', 'first-release'])
    agents[slug] = await baton.registerModuleAgent('pay.mjs', {}, slug);
  for (const slug of UNUSABLE_SLUGS) {
    await writeFiles(baton.agentsDirectory, { [`${slug}.mjs`]: WORKING_SOURCE });
    agents[slug] = await baton.registerModuleAgent(`${slug}.mjs`, {}, slug);
  }
  await writeFiles(baton.agentsDirectory, { 'echo.mjs': WORKING_SOURCE });
  agents.echo = await baton.registerModuleAgent('echo.mjs', {}, 'echo');
  oldTaskId = (await agents.pay.sendMessage()).id;
  firstReleaseTaskId = (await agents['first-release'].sendMessage()).id;
  await oldNode.stop();

  await baton.runSql(`UPDATE agent_revisions SET code_digest = NULL WHERE slug = 'first-release'`);
  await writeFiles(baton.agentsDirectory, buildFiles(4000));
  for (const [slug, source] of Object.entries(BROKEN_SOURCES))
    await writeFiles(baton.agentsDirectory, { [`${slug}.mjs`]: source });
  await rm(join(baton.agentsDirectory, 'removed.mjs'));
  newNodes = await Promise.all([baton.startNode(), baton.startNode()]);
});
afterAll(() => baton.destroy());

describe('nodes that start with changed code', () => {
  test('run it for a new task', async () => {
    expect(getStatusText(await agents.pay.sendMessage())).toBe('Pay 4000?');
  });

  test('resume an existing task on its own code', async () => {
    const task = await agents.pay.sendMessage('yes', { taskId: oldTaskId });
    expect(getArtifactTexts(task)).toEqual(['paid 40']);
  });

  test('register one audited revision', async () => {
    const { revision, codeDigest } = await readAdmin('agents/pay');
    const { items } = await readAdmin('audit?target=pay&action=agent.code');
    expect(revision).toBe(2);
    expect(items).toMatchObject([{ details: { revision, codeDigest } }]);
  });

  test('store the code of an agent from the first release', async () => {
    const { codeDigest } = await readAdmin('agents/pay');
    expect(await readAdmin('agents/first-release')).toMatchObject({ revision: 2, codeDigest });
  });

  test('ask the changed question of a task from the first release anew', async () => {
    const task = await agents['first-release'].sendMessage('yes', { taskId: firstReleaseTaskId });
    expect(getStatusText(task)).toBe('Pay 4000?');
  });
});

describe.each(UNUSABLE_SLUGS)('a node that starts with an unusable file (%s)', (slug) => {
  test('serves the current revision', async () => {
    expect(getArtifactTexts(await agents[slug].sendMessage())).toEqual(['works']);
  });

  test('logs the module', () => {
    expect(newNodes[0].output).toContain(`${slug}.mjs`);
  });
});

describe('a later node', () => {
  beforeAll(() => Promise.all(newNodes.map((node) => node.stop())));

  test('of role api registers new code once a worker, which has older code, loads it', async () => {
    await startNodeWithPrice(7, { BATON_ROLE: 'api' });
    expect((await readAdmin('agents/pay')).revision).toBe(2);
    await startNodeWithPrice(40, { BATON_ROLE: 'worker' });
    await waitUntil(async () => (await readAdmin('agents/pay')).revision > 2, 20_000);
    expect(getStatusText(await agents.pay.sendMessage())).toBe('Pay 7?');
  });

  test('without BATON_AGENTS_DIR does not replace a module with the example of its name', async () => {
    await baton.startNode({ BATON_AGENTS_DIR: undefined });
    expect(getArtifactTexts(await agents.echo.sendMessage())).toEqual(['works']);
  });

  test("does not register an earlier revision's code again", async () => {
    const { items } = await readAdmin('agents/pay/revisions');
    expect(new Set(items.map(({ codeDigest }) => codeDigest)).size).toBe(items.length);
  });
});
