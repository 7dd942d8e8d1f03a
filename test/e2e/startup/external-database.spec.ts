import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getState } from '../../support/a2a-client.js';
import { ServerProcess } from '../../support/server-process.js';
import { TestCluster } from '../../support/test-cluster.js';
import { expectFailedStart } from './failed-start.js';

const SCHEMA_DIFF_SCRIPT = join(import.meta.dirname, '../../support/print-schema-diff.js');

describe('baton serve with DATABASE_URL', () => {
  const baton = new TestCluster();
  let stderr = '';
  let task;

  beforeAll(async () => {
    await baton.initialize();
    // `startNode` resolves too late to capture stderr separately from the start.
    const node = await ServerProcess.spawn(baton.env);
    baton.nodes.push(node);
    node.child.stderr.on('data', (text) => (stderr += text));
    await node.waitUntilReady();
    task = await (await baton.registerModuleAgent('task-echo.mjs')).sendMessage();
    // `stop` resolves after the pipes have closed, so `stderr` is complete.
    await node.stop();
  });
  afterAll(() => baton.destroy());

  test('writes nothing to stderr when it runs a module agent', () => {
    expect(getState(task)).toBe('COMPLETED');
    expect(stderr).toBe('');
  });

  test('migrates to a schema that matches the entities', async () => {
    const args = [SCHEMA_DIFF_SCRIPT, baton.env.DATABASE_URL];
    const { stdout } = await promisify(execFile)(process.execPath, args);
    expect(JSON.parse(stdout)).toEqual([]);
  });

  test('does not start with a different BATON_SECRET_KEY', async () => {
    const output = await expectFailedStart({ ...baton.env, BATON_SECRET_KEY: 'f'.repeat(64) });
    expect(output).toContain('BATON_SECRET_KEY is not the key');
  });
});
