import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { buildMessage, callMethod, createEchoTask, sendMessage, streamChunks } from '../clients.js';
import { copyBatonTask, copyPeerTask } from '../database.js';
import { compareDuration, compareThroughput, runConcurrently } from '../measure.js';

const SMALL_TASK_COUNT = 500;
const LARGE_TASK_CHUNK_COUNT = 2000;
const LISTED_TASK_COUNT = 200_000;
const SKIPPED_PAGE_COUNT = 200;
const TURN_COUNT = 100;
const FILE_BYTES = 10 * 1024 * 1024;

export async function benchmarkGetTask({ baton, peer, inMemoryPeer }) {
  const fixturesByServer = new Map();
  for (const server of [baton, peer, inMemoryPeer]) {
    const largeTaskId = await streamChunks(server, LARGE_TASK_CHUNK_COUNT);
    const smallTaskIds = [];
    await runConcurrently(SMALL_TASK_COUNT, async () =>
      smallTaskIds.push((await createEchoTask(server)).id),
    );
    fixturesByServer.set(server, { smallTaskIds, largeTaskId });
  }

  async function getSmallTask(server) {
    const { smallTaskIds } = fixturesByServer.get(server);
    const id = smallTaskIds[Math.floor(Math.random() * SMALL_TASK_COUNT)];
    assert.equal((await callMethod(server, 'echo', 'GetTask', { id })).id, id);
  }

  async function getLargeTask(server) {
    const id = fixturesByServer.get(server).largeTaskId;
    const { artifacts } = await callMethod(server, 'chunks', 'GetTask', { id });
    assert.equal(artifacts[0].parts.length, LARGE_TASK_CHUNK_COUNT);
  }

  const servers = { subject: baton, reference: peer, inMemoryPeer };
  await compareThroughput('GetTask, small tasks', {
    ...servers,
    sendRequest: getSmallTask,
    minRatio: 1.2,
  });
  await compareThroughput('GetTask, 2,000 chunks', {
    ...servers,
    sendRequest: getLargeTask,
    minRatio: 1,
  });
}

/** @returns The token of the next page. */
async function fetchTaskPage(server, pageToken, pageSize = 50) {
  const page = await callMethod(server, 'echo', 'ListTasks', { pageSize, pageToken });
  assert.deepEqual([page.tasks.length, page.totalSize], [pageSize, LISTED_TASK_COUNT]);
  return page.nextPageToken;
}

export async function benchmarkListTasks({ serverManager }) {
  const baton = await serverManager.startBaton();
  const peer = await serverManager.startPeer();
  await copyBatonTask(baton, (await createEchoTask(baton)).id, LISTED_TASK_COUNT - 1);
  await copyPeerTask(peer, (await createEchoTask(peer)).id, LISTED_TASK_COUNT - 1);
  const options = { subject: baton, reference: peer, sampleCount: 20, minRatio: 2 };

  await compareDuration('ListTasks among 200,000, the first page', {
    ...options,
    operation: (server) => fetchTaskPage(server),
  });

  const pageTokenByServer = new Map();
  for (const server of [baton, peer])
    for (let pageIndex = 0; pageIndex < SKIPPED_PAGE_COUNT; pageIndex++)
      pageTokenByServer.set(
        server,
        await fetchTaskPage(server, pageTokenByServer.get(server), 100),
      );
  await compareDuration('ListTasks, 20,000 tasks deep', {
    ...options,
    operation: (server) => fetchTaskPage(server, pageTokenByServer.get(server)),
  });
  await Promise.all([baton.stop(), peer.stop()]);
}

async function runConversation(server) {
  let taskId;
  for (let turn = 0; turn < TURN_COUNT; turn++) {
    const text = `Turn ${turn}: ${randomBytes(100).toString('hex')}`;
    const task = await sendMessage(server, 'multi-turn', { ...buildMessage(text), taskId });
    assert.equal(task.status.message.parts[0].text, text);
    taskId = task.id;
  }
}

export async function benchmarkLargePayloads({ baton, peer }) {
  const options = { subject: baton, reference: peer, minRatio: 2 };
  await compareDuration('A conversation of 100 turns', { ...options, operation: runConversation });

  const raw = randomBytes(FILE_BYTES).toString('base64');
  async function echoFile(server) {
    const message = { ...buildMessage(''), parts: [{ raw }] };
    const task = await sendMessage(server, 'echo', message, { historyLength: 0 });
    // On a mismatch, assert.equal would compute a diff of the two large strings.
    assert.ok(task.artifacts[0].parts[0].raw === raw);
  }
  await compareDuration('A 10 MiB file in and out', { ...options, operation: echoFile });
}
