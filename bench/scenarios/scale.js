import assert from 'node:assert/strict';
import { launchBrowser, signIn } from '../../test/support/browser.js';
import { createEchoTask, sendEcho, warmUpServers } from '../clients.js';
import { copyBatonTask, runSql } from '../database.js';
import {
  compareThroughput,
  measureAlternately,
  measureDurationMs,
  measureMedian,
  printResult,
  runLoad,
} from '../measure.js';

const LARGE_TASK_COUNT = 1_000_000;
const SMALL_TASK_COUNT = 10_000;
const TASK_DISTRIBUTION = { agentCount: 20, clientCount: 7, failureRate: 0.02 };

/** The admin API requests that the console makes. Each builds a path from a sample task. */
const CONSOLE_PATH_BUILDERS = {
  overview: () => 'overview?hours=24',
  'all tasks': () => 'tasks?limit=25',
  'by agent': () => 'tasks?limit=25&agent=agent-3',
  'by an idle agent': () => 'tasks?limit=25&agent=chunks',
  'by client': () => 'tasks?limit=25&client=client-3',
  'by context': ({ contextId }) => `tasks?limit=25&contextId=${contextId}`,
  'by parent': ({ id }) => `tasks?limit=25&parentId=${id}`,
  completed: () => 'tasks?limit=25&state=completed',
  failed: () => 'tasks?limit=25&state=failed',
  working: () => 'tasks?limit=25&state=working',
  canceled: () => 'tasks?limit=25&state=canceled',
  'failed, by agent': () => 'tasks?limit=25&state=failed&agent=agent-3',
  'by client and an idle agent': () => 'tasks?limit=25&client=client-3&agent=chunks',
  'a task': ({ id }) => `tasks/${id}`,
  'its timeline': ({ id }) => `tasks/${id}/timeline`,
};

async function startNodeWithTasks(serverManager, taskCount) {
  const node = await serverManager.startBaton();
  const sampleTask = await createEchoTask(node);
  await copyBatonTask(node, sampleTask.id, taskCount, TASK_DISTRIBUTION);
  return { ...node, sampleTask };
}

function measureAdminRequestMs(node, path) {
  return measureMedian(() => measureDurationMs(() => node.callAdminApi('GET', path)), 10);
}

export async function benchmarkMillionTasks({ serverManager }) {
  const largeNode = await startNodeWithTasks(serverManager, LARGE_TASK_COUNT);
  const smallNode = await startNodeWithTasks(serverManager, SMALL_TASK_COUNT);
  const emptyNode = await serverManager.startBaton();
  const [{ bytes }] = await runSql(
    largeNode.env.DATABASE_URL,
    "SELECT pg_total_relation_size('tasks') + pg_total_relation_size('task_events') AS bytes",
  );
  console.log(
    `An echo task takes ${(bytes / LARGE_TASK_COUNT).toFixed(0)} bytes, with its indexes`,
  );

  for (const [name, buildPath] of Object.entries(CONSOLE_PATH_BUILDERS)) {
    const [largeNodeMs, smallNodeMs] = await measureAlternately(
      [largeNode, smallNode].map(
        (node) => () => measureAdminRequestMs(node, buildPath(node.sampleTask)),
      ),
    );
    printResult(`Console, 1,000,000 against 10,000: ${name}`, {
      summary: `${largeNodeMs.toFixed(1)} against ${smallNodeMs.toFixed(1)} ms`,
      ratio: largeNodeMs / smallNodeMs,
      maxRatio: 3,
    });
  }

  await warmUpServers(largeNode, emptyNode);
  await compareThroughput('Sends with 1,000,000 stored, against none', {
    subject: largeNode,
    reference: emptyNode,
    sendRequest: sendEcho,
    minRatio: 0.8,
  });
  await Promise.all([largeNode, smallNode, emptyNode].map((node) => node.stop()));
}

async function scrapeMetrics({ url, env }) {
  const response = await fetch(`${url}/metrics`, { headers: { 'x-api-key': env.BATON_ADMIN_KEY } });
  assert.match(await response.text(), /baton_tasks_total/);
}

/** The browser shares the server's CPU cores, so the overhead includes its rendering. */
export async function benchmarkMonitoringOverhead({ baton }) {
  await using browser = await launchBrowser();
  const page = await browser.newPage();
  await page.goto(`${baton.url}/console/`);
  await signIn(page, baton.env.BATON_ADMIN_KEY);
  await page.getByText('Needs attention').waitFor();

  async function measureThroughput() {
    return (await runLoad(() => sendEcho(baton), { durationMs: 3500 })).requestsPerSecond;
  }

  async function measureWithMonitoring() {
    await page.goto(`${baton.url}/console/`, { waitUntil: 'networkidle' });
    const [requestsPerSecond] = await Promise.all([measureThroughput(), scrapeMetrics(baton)]);
    return requestsPerSecond;
  }

  async function measureWithoutMonitoring() {
    await page.goto('about:blank', { waitUntil: 'networkidle' });
    return measureThroughput();
  }

  const [monitoredRate, unmonitoredRate] = await measureAlternately([
    measureWithMonitoring,
    measureWithoutMonitoring,
  ]);
  printResult('Sends with the overview open and a scrape', {
    summary: `${monitoredRate.toFixed(0)} against ${unmonitoredRate.toFixed(0)} per second`,
    ratio: monitoredRate / unmonitoredRate,
    minRatio: 0.9,
  });
}
