import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { registerModuleAgent } from '../agent-registration.js';
import {
  buildMessage,
  callMethod,
  openMessageStream,
  sendMessage,
  sendRpcRequest,
} from '../clients.js';
import { connectToDatabase } from '../database.js';
import {
  getMedian,
  getResidentMemoryMb,
  measureAlternately,
  printResult,
  runConcurrently,
} from '../measure.js';

const LATENCY_SAMPLE_COUNT = 400;
/** Long enough for each open stream to receive a keep-alive comment. */
const KEEP_ALIVE_WAIT_MS = 16_000;

/** @returns The id of a new task in input-required. */
async function createSuspendedTask(node) {
  const task = await sendMessage(node, 'approval', buildMessage('hello'));
  assert.equal(task.status.state, 'TASK_STATE_INPUT_REQUIRED');
  return task.id;
}

/** Counts the connections to the client's database, excluding its own. */
async function countConnections(client) {
  const query = 'SELECT FROM pg_stat_activity WHERE datname = current_database()';
  return (await client.query(query)).rowCount - 1;
}

export async function benchmarkSubscriptions({ serverManager }) {
  const node = await serverManager.startBaton();
  const databaseClient = await connectToDatabase(node.env.DATABASE_URL);
  await registerModuleAgent(node, 'approval');
  const taskIds = [];
  await runConcurrently(10_000, async () => taskIds.push(await createSuspendedTask(node)));

  const subscriptions = [];
  async function openSubscriptions(count) {
    await runConcurrently(count, async () => {
      const taskId = taskIds.pop();
      const body = await sendRpcRequest(node, 'approval', 'SubscribeToTask', { id: taskId });
      let text = '';
      body.on('data', (chunk) => (text += chunk));
      subscriptions.push({ taskId, streamText: once(body, 'end').then(() => text) });
    });
    await sleep(KEEP_ALIVE_WAIT_MS);
  }

  await openSubscriptions(1000);
  const initialConnectionCount = await countConnections(databaseClient);
  await openSubscriptions(9000);
  const finalConnectionCount = await countConnections(databaseClient);
  const memoryMb = getResidentMemoryMb(node);

  await runConcurrently(subscriptions.length, async (index) => {
    const { taskId, streamText } = subscriptions[index];
    await callMethod(node, 'approval', 'CancelTask', { id: taskId });
    assert.match(await streamText, /keep-alive[^]*TASK_STATE_CANCELED/);
  });
  printResult('10,000 subscriptions, against 400 MB', {
    summary: `${memoryMb.toFixed(0)} MB; ${finalConnectionCount} connections (${initialConnectionCount} at 1,000)`,
    ratio: memoryMb / 400,
    maxRatio: 1,
  });
  await Promise.all([databaseClient.end(), node.stop()]);
}

export async function benchmarkSuspendedTasks({ serverManager }) {
  const node = await serverManager.startBaton();
  await registerModuleAgent(node, 'approval');
  await runConcurrently(20_000, () => createSuspendedTask(node));
  const initialMemoryMb = getResidentMemoryMb(node);
  await runConcurrently(100_000, () => createSuspendedTask(node));
  const finalMemoryMb = getResidentMemoryMb(node);
  printResult('Memory with 100,000 more suspended tasks', {
    summary: `${finalMemoryMb.toFixed(0)} against ${initialMemoryMb.toFixed(0)} MB`,
    ratio: finalMemoryMb / initialMemoryMb,
    maxRatio: 1.1,
  });
  await node.stop();
}

/** @param timestamp A value of `process.hrtime.bigint()`, as a string. */
function getElapsedMs(timestamp) {
  return Number(process.hrtime.bigint() - BigInt(timestamp)) / 1e6;
}

/** Measures the median time from an agent emitting a chunk to a subscriber receiving it. */
async function measureChunkLatencyMs(apiNode) {
  const latencies = [];
  const body = await openMessageStream(apiNode, 'timestamps', String(LATENCY_SAMPLE_COUNT));
  createInterface({ input: body }).on('line', (line) => {
    const match = line.includes('artifactUpdate') && /"text":"(\d+)"/.exec(line);
    if (match) latencies.push(getElapsedMs(match[1]));
  });
  await once(body, 'end');
  assert.equal(latencies.length, LATENCY_SAMPLE_COUNT);
  return getMedian(latencies);
}

/** Measures the lower bound for the same path: a commit, a notification and a read in raw SQL. */
async function measureRawSqlLatencyMs({ writer, listener, reader }) {
  const latencies = [];
  while (latencies.length < LATENCY_SAMPLE_COUNT) {
    await sleep(5);
    const notification = once(listener, 'notification');
    const insertion = writer.query({
      name: 'insert',
      text: "INSERT INTO probes (sent_at) VALUES ($1) RETURNING pg_notify('probes', id::text)",
      values: [String(process.hrtime.bigint())],
    });
    const [{ payload }] = await notification;
    const { rows } = await reader.query({
      name: 'read',
      text: 'SELECT sent_at FROM probes WHERE id = $1',
      values: [payload],
    });
    latencies.push(getElapsedMs(rows[0].sent_at));
    await insertion;
  }
  return getMedian(latencies);
}

export async function benchmarkCrossNodeLatency({ serverManager }) {
  const apiNode = await serverManager.startBaton({ BATON_ROLE: 'api' });
  const { DATABASE_URL } = apiNode.env;
  const workerNode = await serverManager.startBaton({ BATON_ROLE: 'worker', DATABASE_URL });
  await registerModuleAgent(apiNode, 'timestamps');

  const [writer, listener, reader] = await Promise.all(
    Array.from({ length: 3 }, () => connectToDatabase(DATABASE_URL)),
  );
  await listener.query('CREATE TABLE probes (id serial PRIMARY KEY, sent_at text); LISTEN probes');

  const [batonMs, rawSqlMs] = await measureAlternately([
    () => measureChunkLatencyMs(apiNode),
    () => measureRawSqlLatencyMs({ writer, listener, reader }),
  ]);
  printResult('An event to another node, against raw SQL', {
    summary: `${batonMs.toFixed(2)} against ${rawSqlMs.toFixed(2)} ms`,
    ratio: batonMs / rawSqlMs,
    maxRatio: 2,
  });
  await Promise.all([
    writer.end(),
    listener.end(),
    reader.end(),
    apiNode.stop(),
    workerNode.stop(),
  ]);
}
