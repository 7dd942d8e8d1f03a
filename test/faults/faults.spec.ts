/**
 * Injects faults into a three-node cluster under load, then checks the documented guarantees.
 * `npm run test:faults` runs it at full size.
 *
 * - FAULTS: the number of faults for each queue backend. Defaults to one of each type.
 * - FAULT_TASKS: the number of tasks for each queue backend. Defaults to 420.
 * - FAULT_SEED: determines the order of the faults and the mix of tasks. Defaults to 1.
 */
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PostgresServer } from '../support/postgres-server.js';
import { QUEUE_BACKENDS, useTestClusterFactory } from '../support/test-cluster.js';
import { waitUntil } from '../support/wait-until.js';
import { useWebhookReceiver } from '../support/webhook-receiver.js';
import { findViolations } from './checker.js';
import {
  findUncausedCrashes,
  listStalls,
  loadCrashes,
  recordCommitTimes,
} from './crash-checker.js';
import { FAULT_INJECTORS, LEASE_MS } from './fault-injectors.js';
import { registerWorkloadAgents, Workload } from './workload.js';

const SEED = process.env.FAULT_SEED ?? '1';
const FAULT_COUNT = Number(process.env.FAULTS ?? Object.keys(FAULT_INJECTORS).length);
const TASKS_PER_FAULT = Math.ceil(Number(process.env.FAULT_TASKS ?? 420) / FAULT_COUNT);
const CLIENT_COUNT = 30;

const createCluster = useTestClusterFactory();
const webhookReceiver = useWebhookReceiver();
const postgres = new PostgresServer();
beforeAll(() => postgres.initialize());
afterAll(() => postgres.destroy());

/** Creates a pseudorandom generator whose sequence depends only on `SEED` and `label`. */
function createSeededRandom(label) {
  let counter = 0;
  const generateInteger = () =>
    createHash('sha256').update(`${SEED} ${label} ${counter++}`).digest().readUInt32BE();
  return { generateInteger, pickElement: (items) => items[generateInteger() % items.length] };
}

/** Returns `FAULT_COUNT` fault names, taken from consecutive permutations of all of them. */
function buildFaultSchedule(random) {
  const shuffleFaultNames = () =>
    Object.keys(FAULT_INJECTORS)
      .map((name) => ({ name, sortKey: random.generateInteger() }))
      .sort((left, right) => left.sortKey - right.sortKey)
      .map(({ name }) => name);
  return Array.from({ length: FAULT_COUNT }, shuffleFaultNames).flat().slice(0, FAULT_COUNT);
}

/**
 * Injects each of `faultNames` while a batch of tasks is in progress, waits for every task and
 * webhook to finish, and runs the checker.
 * @param preloads The modules of this directory that each node imports first.
 * @param timeoutMs Limits the wait for each batch to start, and the final wait.
 */
async function runWorkloadWithFaults({ faultNames, queueBackend, preloads = [], timeoutMs }) {
  const clusterEnv = {
    BATON_LEASE_MS: `${LEASE_MS}`,
    BATON_DRAIN_MS: '100',
    BATON_WEBHOOK_ALLOW: '127.0.0.1',
    NODE_OPTIONS: ['stall-monitor.js', ...preloads]
      .map((fileName) => `--import=${new URL(fileName, import.meta.url)}`)
      .join(' '),
  };
  const cluster = await createCluster(clusterEnv, queueBackend, postgres.url);
  await Promise.all(
    ['api', 'all', 'worker'].map((BATON_ROLE) => cluster.startNode({ BATON_ROLE })),
  );
  await recordCommitTimes(cluster);
  const agents = await registerWorkloadAgents(cluster);
  const workload = new Workload(cluster, agents, webhookReceiver, createSeededRandom('tasks'));
  const { records, streamerRecords } = workload;
  const faultContext = { cluster, postgres, random: createSeededRandom('targets') };

  let taskLimit = 0;
  const runClient = async () => {
    while (!workload.isStopped) await (records.length < taskLimit ? workload.runTask() : sleep(10));
  };
  const faultPeriods = [];
  let isStreamingFinished = false;
  // The last of these tasks starts after the last fault, so nothing but a stall may interrupt it.
  const runStreamerClient = async () => {
    while (faultPeriods.length < faultNames.length) await workload.runStreamerTask();
    await workload.runStreamerTask();
    isStreamingFinished = true;
  };
  const clientsSettled = Promise.allSettled([
    ...Array.from({ length: CLIENT_COUNT }, runClient),
    runStreamerClient(),
  ]);
  try {
    for (const faultName of faultNames) {
      taskLimit += TASKS_PER_FAULT;
      await waitUntil(() => records.length >= taskLimit - TASKS_PER_FAULT / 4, timeoutMs);
      await sleep(100);
      const startedAt = Date.now();
      await FAULT_INJECTORS[faultName](faultContext);
      faultPeriods.push({ startedAt, endedAt: Date.now() });
    }
    const isWorkloadFinished = async () =>
      isStreamingFinished &&
      records.length === taskLimit &&
      records.every((record) => record.isFinished) &&
      (await cluster.runSql("SELECT FROM webhooks WHERE state <> 'done' LIMIT 1")).length === 0;
    // On a timeout, the checker reports each unfinished task or webhook as a violation.
    await waitUntil(isWorkloadFinished, timeoutMs).catch(() => {});
    await sleep(LEASE_MS);
  } finally {
    workload.isStopped = true;
  }
  const crashes = await loadCrashes(cluster);
  const violations = [
    ...(await findViolations(cluster, [...records, ...streamerRecords])),
    ...findUncausedCrashes(crashes, [...faultPeriods, ...listStalls(cluster)]),
  ];
  const [{ recoveredTaskCount }] = await cluster.runSql(
    'SELECT count(*)::integer AS "recoveredTaskCount" FROM tasks WHERE crashes > 0',
  );
  const crashedNodes = cluster.nodes.filter((node) => !node.isRunning && !node.child.killed);
  const errorLogLines = cluster.nodes.flatMap(
    (node) => node.output.match(/.*"level":"error".*/g) ?? [],
  );
  await cluster.destroy();
  await clientsSettled;
  return {
    taskCount: records.length,
    recoveredTaskCount,
    violations,
    errorLogLines,
    crashedNodeOutputs: crashedNodes.map((node) => node.output),
  };
}

describe.each(QUEUE_BACKENDS)(
  `${FAULT_COUNT} faults with the %s queue backend (seed ${SEED})`,
  (queueBackend) => {
    let result;

    beforeAll(
      async () => {
        const faultNames = buildFaultSchedule(createSeededRandom('faults'));
        result = await runWorkloadWithFaults({ faultNames, queueBackend, timeoutMs: 90_000 });
        if (process.env.FAULTS) {
          const { taskCount, recoveredTaskCount, violations } = result;
          console.log(
            `${queueBackend}: ${taskCount} tasks, ${recoveredTaskCount} recovered, ${violations.length} violations`,
          );
        }
      },
      180_000 + FAULT_COUNT * 30_000,
    );

    test('no guarantee is violated', () => {
      expect(result.violations).toEqual([]);
    });

    test('no node logs an error', () => {
      expect(result.errorLogLines).toEqual([]);
    });

    test('no node exits unless it is signaled', () => {
      expect(result.crashedNodeOutputs).toEqual([]);
    });

    test('the workload starts every planned task', () => {
      expect(result.taskCount).toBe(FAULT_COUNT * TASKS_PER_FAULT);
    });

    test('at least one task is recovered after its lease expires', () => {
      expect(result.recoveredTaskCount).toBeGreaterThan(0);
    });
  },
);

test('the checker reports a corrupt event log when fencing is disabled', async () => {
  const { violations } = await runWorkloadWithFaults({
    faultNames: Array(3).fill('SIGSTOP of a worker until its leases expire'),
    queueBackend: 'postgres',
    preloads: ['unfenced.js'],
    timeoutMs: 10_000,
  });
  expect(violations).toContainEqual(
    expect.stringMatching(/stale epoch|gap or overlap|inconsistent with the event log/),
  );
}, 180_000);
