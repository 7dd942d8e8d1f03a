/** Usage: `npm run bench [-- scenario ...]`. docs/performance.md describes the method. */
import { existsSync } from 'node:fs';
import { warmUpServers } from './clients.js';
import { BASELINE_ENTRY_POINT, benchmarkAgainstBaseline } from './scenarios/baseline.js';
import {
  benchmarkCrossNodeLatency,
  benchmarkSubscriptions,
  benchmarkSuspendedTasks,
} from './scenarios/cluster.js';
import { benchmarkLlmStreams, benchmarkMcpToolCalls } from './scenarios/models.js';
import { benchmarkQueuedSends, benchmarkSplitRoles } from './scenarios/queues.js';
import { benchmarkGetTask, benchmarkLargePayloads, benchmarkListTasks } from './scenarios/reads.js';
import { benchmarkDirectorySearch, benchmarkRemoteAgents } from './scenarios/remotes.js';
import { benchmarkMillionTasks, benchmarkMonitoringOverhead } from './scenarios/scale.js';
import {
  benchmarkBlockingSends,
  benchmarkConnectionCounts,
  benchmarkLatency,
  benchmarkStreams,
  benchmarkTokenAuth,
  benchmarkWebhooks,
} from './scenarios/sends.js';
import { runSoakTest } from './scenarios/soak.js';
import { benchmarkWorkflows } from './scenarios/workflows.js';
import { ServerManager } from './server-manager.js';

/**
 * The scenarios that run when none is named, in order. Each receives `serverManager` and three
 * shared, warmed-up servers: `baton`, `peer` and `inMemoryPeer`.
 */
const DEFAULT_SCENARIOS = {
  connections: benchmarkConnectionCounts,
  latency: benchmarkLatency,
  sends: benchmarkBlockingSends,
  streams: benchmarkStreams,
  tokens: benchmarkTokenAuth,
  webhooks: benchmarkWebhooks,
  queued: benchmarkQueuedSends,
  split: benchmarkSplitRoles,
  lists: benchmarkListTasks,
  reads: benchmarkGetTask,
  sizes: benchmarkLargePayloads,
  directory: benchmarkDirectorySearch,
  fronting: benchmarkRemoteAgents,
  llm: benchmarkLlmStreams,
  mcp: benchmarkMcpToolCalls,
  workflows: benchmarkWorkflows,
  parked: benchmarkSuspendedTasks,
  relay: benchmarkCrossNodeLatency,
  subscriptions: benchmarkSubscriptions,
  million: benchmarkMillionTasks,
  watched: benchmarkMonitoringOverhead,
  ...(BASELINE_ENTRY_POINT && { baseline: benchmarkAgainstBaseline }),
};
const SCENARIOS = { ...DEFAULT_SCENARIOS, baseline: benchmarkAgainstBaseline, soak: runSoakTest };

function exitWithUsageError(message) {
  console.error(message);
  process.exit(2);
}

const scenarioNames =
  process.argv.length > 2 ? process.argv.slice(2) : Object.keys(DEFAULT_SCENARIOS);
if (!scenarioNames.every((name) => Object.hasOwn(SCENARIOS, name)))
  exitWithUsageError(`The scenarios are: ${Object.keys(SCENARIOS).join(', ')}`);
if (scenarioNames.includes('baseline')) {
  if (!BASELINE_ENTRY_POINT)
    exitWithUsageError('The baseline scenario requires BENCH_BASELINE, the path of a checkout');
  if (!existsSync(BASELINE_ENTRY_POINT))
    exitWithUsageError(`BENCH_BASELINE is not a built checkout: no ${BASELINE_ENTRY_POINT}`);
}

const serverManager = new ServerManager();
await serverManager.startPostgres();
process.once('SIGINT', () => serverManager.stopAll().finally(() => process.exit(130)));
try {
  const baton = await serverManager.startBaton();
  const peer = await serverManager.startPeer();
  const inMemoryPeer = await serverManager.startPeer({ inMemory: true });
  await warmUpServers(baton, peer, inMemoryPeer);
  for (const name of scenarioNames)
    await SCENARIOS[name]({ serverManager, baton, peer, inMemoryPeer });
} finally {
  await serverManager.stopAll();
}
