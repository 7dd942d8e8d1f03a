import { mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { TestCluster } from '../../support/test-cluster.js';
import { buildPayingAgent, writeFiles } from './agent-files.js';

const CREATE_REQUIRE = `import { createRequire } from 'node:module';
  const require = createRequire(import.meta.url)`;

/** How an entry file gets `price`, and the other files. `$PRICE` is the value that changes. */
const IMPORT_STYLES = {
  static: [`import { price } from './a.mjs'`, { 'a.mjs': 'export const price = $PRICE' }],
  transitive: [
    `import { price } from './lib/a.js'`,
    { 'lib/a.js': `export * from '../b.mjs'`, 'b.mjs': 'export const price = $PRICE' },
  ],
  dynamic: [
    `const { price } = await import('./a.mjs')`,
    { 'a.mjs': 'export const price = $PRICE' },
  ],
  template: [
    'const { price } = await import(`./prices/${"EU".toLowerCase()}.mjs`)',
    { 'prices/eu.mjs': 'export const price = $PRICE' },
  ],
  url: [
    `const { price } = await import(new URL('./a.mjs', import.meta.url))`,
    { 'a.mjs': 'export const price = $PRICE' },
  ],
  json: [`import price from './a.json' with { type: 'json' }`, { 'a.json': '$PRICE' }],
  typescript: [
    `import { price } from './a.js'`,
    {
      'a.ts': `import { Price } from './lib'; export const price: number = Price.Current`,
      'lib/index.ts': 'export enum Price { Current = $PRICE }',
    },
  ],
  commonjs: [
    `import { price } from './a.cjs'`,
    {
      'a.cjs': `exports.price = require('./lib')`,
      'lib/index.js': `module.exports = require('../b')`,
      'b.json': '$PRICE',
    },
  ],
  'import-in-commonjs': [
    `import load from './a.cjs'; const { price } = await load()`,
    { 'a.cjs': `module.exports = () => import('./b.mjs')`, 'b.mjs': 'export const price = $PRICE' },
  ],
  'required-es-module': [
    `import price from './a.cjs'`,
    {
      'a.cjs': `module.exports = require('./b.mjs').price`,
      'b.mjs': `export * from './c.mjs'`,
      'c.mjs': 'export const price = $PRICE',
    },
  ],
  'create-require': [
    `${CREATE_REQUIRE}; const price = require('./a.json')`,
    { 'a.json': '$PRICE' },
  ],
  'subpath-import': [
    `import { price } from '#price'`,
    {
      'package.json': '{ "imports": { "#price": "./a.mjs" } }',
      'a.mjs': 'export const price = $PRICE',
    },
  ],
  'outside-directory': [
    `import { price } from '../../outside.mjs'`,
    { '../../outside.mjs': 'export const price = $PRICE' },
  ],
};
const styles = Object.keys(IMPORT_STYLES);

const baton = new TestCluster();
const createDirectory = async () =>
  join(await realpath(await mkdtemp(join(process.env.TEST_DIRECTORY, 'node-'))), 'agents');
const readAdmin = async (path) => (await baton.callAdminApi('GET', path)).body;
const getResult = async (agent, fields) =>
  getArtifactTexts(await agent.sendMessage('x', fields))[0];
let directory;

async function registerFiles(slug, files, entry = Object.keys(files)[0]) {
  await writeFiles(join(directory, slug), files);
  return baton.registerModuleAgent(`${slug}/${entry}`, {}, slug);
}

function registerStyle(style, price) {
  const [preamble, templates] = IMPORT_STYLES[style];
  const files = Object.entries(templates).map(([name, text]) => [
    name,
    text.replace('$PRICE', price),
  ]);
  return registerFiles(style, {
    'main.mjs': buildPayingAgent(preamble),
    ...Object.fromEntries(files),
  });
}

beforeAll(async () => {
  directory = await createDirectory();
  await writeFiles(directory, { 'package.json': '{}' });
  await (await baton.initialize()).startNode({ BATON_AGENTS_DIR: directory });
});
afterAll(() => baton.destroy());

describe('a stored module', () => {
  test('is loaded once for revisions with the same code', async () => {
    const source = 'const id = crypto.randomUUID(); export default { run: () => id };';
    const agent = await registerFiles('once', { 'main.mjs': source });
    const instanceId = await getResult(agent);
    await baton.registerModuleAgent('once/main.mjs', { description: 'Edited' }, 'once');
    expect(await getResult(agent)).toBe(instanceId);
  });

  test('has its digest in the agent and in the revision', async () => {
    await registerFiles('digest', { 'main.mjs': 'export default { run() {} };' });
    const { codeDigest } = await readAdmin('agents/digest');
    expect(codeDigest).toMatch(/^[0-9a-f]{64}$/);
    expect((await readAdmin('agents/digest/revisions')).items).toMatchObject([{ codeDigest }]);
  });

  test('reads a file beside it', async () => {
    const agent = await registerFiles('beside', {
      'main.mjs': `import { readFileSync } from 'node:fs';
        export default { run: () => readFileSync(new URL('a.txt', import.meta.url), 'utf8') };`,
      'a.txt': 'content',
    });
    expect(await getResult(agent)).toBe('content');
  });

  test('keeps its filename, strict mode and line numbers in CommonJS', async () => {
    const agent = await registerFiles('location', {
      'main.cjs': `#!/usr/bin/env node
        'use strict';
        const line = /main.cjs[^:]*:(\\d+)/.exec(new Error().stack)[1];
        const isStrict = (function () { return !this; })();
        module.exports = { run: () => [__filename, __dirname, isStrict, line].join() };`,
    });
    const expectedDirectory = join(directory, 'location');
    expect(await getResult(agent)).toBe(
      `${expectedDirectory}/main.cjs,${expectedDirectory},true,3`,
    );
  });

  test('resolves its imports from the target of a symbolic link', async () => {
    await writeFiles(join(directory, 'target'), {
      'main.mjs': `import text from './a.mjs'; export default { run: () => text };`,
      'a.mjs': `export default 'linked'`,
    });
    await symlink('target/main.mjs', join(directory, 'link.mjs'));
    expect(await getResult(await baton.registerModuleAgent('link.mjs'))).toBe('linked');
  });

  test.each([
    ['import', 'main.mjs', 'export default { run: () => import(NAME) }'],
    ['require', 'main.cjs', 'module.exports = { run: () => require(NAME) }'],
  ])('cannot %s a file that only a computed specifier names', async (slug, entry, source) => {
    const agent = await registerFiles(slug, {
      [entry]: source.replace('NAME', `['.', 'a.cjs'].join('/')`),
      'a.cjs': '',
    });
    expect(getStatusText(await agent.sendMessage())).toContain(
      `${slug}/a.cjs is not among the files`,
    );
  });

  test('can be registered once its missing package is installed', async () => {
    const files = { 'main.mjs': `import text from 'late'; export default { run: () => text };` };
    await expect(registerFiles('late', files)).rejects.toThrow("Cannot find package 'late'");
    await writeFiles(directory, { 'node_modules/late/index.js': `module.exports = 'installed'` });
    expect(await getResult(await registerFiles('late', files))).toBe('installed');
  });
});

describe('after an edit of an imported file', () => {
  const agents = {};
  const oldTaskIds = {};
  const newTasks = {};

  beforeAll(async () => {
    for (const style of styles) {
      agents[style] = await registerStyle(style, 40);
      oldTaskIds[style] = (await agents[style].sendMessage()).id;
      await registerStyle(style, 4000);
      newTasks[style] = await agents[style].sendMessage();
    }
    await baton.apiNode.stop();
    await rm(join(directory, '..'), { recursive: true });
    directory = await createDirectory();
    await writeFiles(directory, { 'package.json': '{}' });
    await baton.startNode({ BATON_AGENTS_DIR: directory });
  });

  test.each(styles)('a new task runs the new code (%s)', (style) => {
    expect(getStatusText(newTasks[style])).toBe('Pay 4000?');
  });

  test.each(styles)('a node without the files resumes a task on its code (%s)', async (style) => {
    expect(await getResult(agents[style], { taskId: oldTaskIds[style] })).toBe('paid 40');
  });

  test('the same files have the same digest in another directory', async () => {
    const { codeDigest } = await readAdmin('agents/commonjs');
    await registerStyle('commonjs', 4000);
    expect(await readAdmin('agents/commonjs')).toMatchObject({ revision: 3, codeDigest });
  });
});
