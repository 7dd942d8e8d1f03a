import { Task } from '@a2a-js/sdk';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { A2aClient, getArtifactTexts, getState } from '../../support/a2a-client.js';
import { buildSendRequest, collectEvents, createSdkClient } from '../../support/sdk-client.js';
import { ServerProcess } from '../../support/server-process.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { createProjectDirectory } from './project-directory.js';

describe('baton serve without configuration', () => {
  const servers = [];
  let directory, keyPath, key, firstRun;

  const isPostgresRunning = () =>
    existsSync(join(directory, '.baton', 'postgres', 'data', 'postmaster.pid'));

  async function startServer() {
    const server = await ServerProcess.spawn({}, { cwd: directory });
    servers.push(server);
    return server.waitUntilReady();
  }

  /** Streams three turns to the `researcher` example. @returns Their events and the final task. */
  async function runResearchTask(server) {
    const client = await createSdkClient(`${server.url}/a2a/researcher/`, key);
    const streamTurn = (text, fields) =>
      collectEvents(client.sendMessageStream(buildSendRequest(text, fields)));
    const turns = [await streamTurn('tides')];
    const taskId = turns[0][0].task.id;
    turns.push(await streamTurn('Costs', { taskId }), await streamTurn('yes', { taskId }));
    return { turns, task: Task.toJSON(await client.getTask({ id: taskId })) };
  }

  beforeAll(async () => {
    directory = await createProjectDirectory();
    const server = await startServer();
    const banner = server.output;
    keyPath = join(directory, '.baton', 'admin-key');
    key = (await readFile(keyPath, 'utf8')).trim();
    const sampleResult = await promisify(execFile)('bash', ['-c', banner.split('Try it:')[1]]);
    const { turns, task } = await runResearchTask(server);
    const exitCode = await server.stop('SIGINT');
    firstRun = {
      banner,
      sampleResult,
      turns,
      task,
      exitCode,
      leftPostgresRunning: isPostgresRunning(),
    };
  });
  afterAll(() => Promise.all(servers.map((server) => server.stop())));

  test('prints the generated admin key', () => {
    expect(firstRun.banner).toContain(key);
  });

  test('stores the admin key with mode 0600', async () => {
    expect((await stat(keyPath)).mode & 0o777).toBe(0o600);
  });

  test('prints a sample command that calls an agent', () => {
    const { result } = JSON.parse(firstRun.sampleResult.stdout);
    expect(result.message.parts).toEqual([{ text: 'Hello' }]);
  });

  test('streams a multi-turn task of an example agent', () => {
    const [planTurn, revisionTurn, reportTurn] = firstRun.turns;
    expect(summarizeEvents(planTurn)).toEqual(['task SUBMITTED', 'INPUT_REQUIRED']);
    expect(revisionTurn.at(-1).statusUpdate.status.message.parts[0].text).toContain('- Costs');
    expect(summarizeEvents(reportTurn).at(-1)).toBe('COMPLETED');
    expect(getArtifactTexts(firstRun.task)[0].match(/^## /gm)).toHaveLength(3);
  });

  test('exits with code 0 on SIGINT', () => {
    expect(firstRun.exitCode).toBe(0);
  });

  test('stops the embedded PostgreSQL server on SIGINT', () => {
    expect(firstRun.leftPostgresRunning).toBe(false);
  });

  test('retains its state across a restart followed by SIGKILL', async () => {
    const secondServer = await startServer();
    expect(secondServer.output).not.toContain(key);
    await secondServer.kill();

    const thirdServer = await startServer();
    const { task } = firstRun;
    expect(await new A2aClient(thirdServer, 'researcher', key).getTask(task.id)).toMatchObject(
      task,
    );
    const newTask = await new A2aClient(thirdServer, 'task-echo', key).sendMessage();
    expect(getState(newTask)).toBe('COMPLETED');
    await thirdServer.stop();
    expect(isPostgresRunning()).toBe(false);
  });
});
