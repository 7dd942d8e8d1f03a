/** Moves an embedded database to an external server, as docs/operations.md describes. */
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findPostgresBinaries } from '../../../src/infrastructure/embedded-postgres/postgres-binaries.js';
import { A2aClient, getArtifactTexts } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { ADMIN_KEY, TestCluster } from '../../support/test-cluster.js';

const suffix = randomBytes(4).toString('hex');
const dataDirectory = join(process.env.TEST_DIRECTORY, `embedded-${suffix}`);
const dumpPath = join(process.env.TEST_DIRECTORY, `baton-${suffix}.dump`);

const source = new TestCluster();
const target = new TestCluster();
const llmProvider = useMockLlmProvider();

async function runPostgresTool(name, args) {
  await promisify(execFile)(join(await findPostgresBinaries(dataDirectory), name), args);
}

/** Restores the dump into a new database owned by an unprivileged role, and points `target` at it. */
async function restoreDump() {
  const name = `managed_${suffix}`;
  const serverUrl = process.env.TEST_DATABASE_URL;
  target.env.DATABASE_URL = serverUrl;
  await target.runSql(`CREATE ROLE ${name} LOGIN`);
  await target.runSql(`CREATE DATABASE ${name} OWNER ${name}`);
  target.env.DATABASE_URL = serverUrl
    .replace('baton@', `${name}@`)
    .replace('/postgres?', `/${name}?`);
  await runPostgresTool('pg_restore', [
    '--no-owner',
    '--no-acl',
    `--host=${decodeURIComponent(/@(.*):5432/.exec(serverUrl)[1])}`,
    `--username=${name}`,
    `--dbname=${name}`,
    dumpPath,
  ]);
}

describe('a dump of the embedded database, restored under another role', () => {
  let caller, model, completedTask, suspendedTask, runningTask;

  beforeAll(async () => {
    await source.initialize({
      DATABASE_URL: undefined,
      BATON_SECRET_KEY: undefined,
      BATON_DATA_DIR: dataDirectory,
      BATON_LEASE_MS: '1000',
      BATON_DRAIN_MS: '0',
    });
    await source.startNode();
    model = await source.registerModel(llmProvider, ['Hello.']);
    await source.registerLlmAgent({ model: model.slug }, {}, 'helper');
    const agent = await source.registerInlineAgent(async (turn) => {
      const { text } = turn.input;
      await turn.step('first', () => recordCheckpoint(text));
      if (text === 'running') await waitAtBarrier('restored');
      return text === 'suspended' ? (await turn.ask('Continue?')).text : text;
    });
    completedTask = await agent.sendMessage('completed');
    suspendedTask = await agent.sendMessage('suspended');
    runningTask = await agent.submitMessage('running');
    await source.checkpoints.waitForCheckpoint('restored');

    await runPostgresTool('pg_dump', [
      '--format=custom',
      `--file=${dumpPath}`,
      `--host=${dataDirectory}/postgres/data`,
      '--username=baton',
      'postgres',
    ]);
    await source.apiNode.stop();

    await target.initialize({
      ...source.env,
      BATON_DATA_DIR: undefined,
      BATON_SECRET_KEY: (await readFile(join(dataDirectory, 'secret-key'), 'utf8')).trim(),
    });
    await restoreDump();
    await target.startNode();
    caller = agent.withNode(target);
    source.checkpoints.releaseBarrier('restored');
  });
  afterAll(() => Promise.all([source.destroy(), target.destroy()]));

  test('returns a completed task unchanged', async () => {
    expect(await caller.getTask(completedTask.id)).toEqual(completedTask);
  });

  test('accepts an answer to a suspended task', async () => {
    const task = await caller.sendMessage('Yes', { taskId: suspendedTask.id });
    expect(getArtifactTexts(task)).toEqual(['Yes']);
  });

  test('resumes a running task without repeating its completed step', async () => {
    expect(getArtifactTexts(await caller.waitUntilSettled(runningTask.id))).toEqual(['running']);
    expect(source.checkpoints.getHitCount('running')).toBe(1);
  });

  test('preserves the task count', async () => {
    expect((await caller.callMethod('ListTasks', {})).totalSize).toBe(3);
  });

  test("decrypts a model's stored API key", async () => {
    await new A2aClient(target, 'helper', ADMIN_KEY).sendMessage();
    expect(model.requests[0].headers.authorization).toMatch(/^Bearer sk-/);
  });
});
