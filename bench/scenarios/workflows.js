import { registerModuleAgent, registerWorkflow } from '../agent-registration.js';
import { sendEcho } from '../clients.js';
import {
  measureAlternately,
  measureDurationMs,
  measureLatencyMs,
  printResult,
} from '../measure.js';

const SHORT_CHAIN_LENGTH = 100;
const LONG_CHAIN_LENGTH = 1000;
const CONCURRENT_WORKFLOW_COUNT = 1000;

/** Returns echo steps that each depend on the previous one. */
function buildChain(length) {
  return Array.from({ length }, (_, index) => ({
    id: `s${index}`,
    agent: 'echo',
    needs: index > 0 ? [`s${index - 1}`] : [],
  }));
}

async function benchmarkStepOverhead(baton) {
  await registerModuleAgent(baton, 'delayed-echo');
  const parallelSteps = ['a', 'b', 'c', 'd'].map((id) => ({ id, agent: 'delayed-echo' }));
  const runParallel = await registerWorkflow(baton, 'parallel', parallelSteps);
  const runShortChain = await registerWorkflow(
    baton,
    'short-chain',
    buildChain(SHORT_CHAIN_LENGTH),
  );
  const runLongChain = await registerWorkflow(baton, 'long-chain', buildChain(LONG_CHAIN_LENGTH));
  const [parallelMs, shortChainMs, longChainMs, sendMs] = await measureAlternately([
    () => measureDurationMs(runParallel),
    () => measureDurationMs(runShortChain),
    () => measureDurationMs(runLongChain),
    () => measureLatencyMs(() => sendEcho(baton), 1500),
  ]);

  printResult('Four parallel steps of 1 s', {
    summary: `${parallelMs.toFixed(0)} ms`,
    ratio: parallelMs / 1000,
    maxRatio: 1.1,
  });
  const stepMs = shortChainMs / SHORT_CHAIN_LENGTH;
  printResult('A step in a chain of 100, against a send', {
    summary: `${stepMs.toFixed(2)} against ${sendMs.toFixed(2)} ms`,
    ratio: stepMs / sendMs,
    maxRatio: 1.5,
  });
  printResult('1,000 steps against 100', {
    summary: `${longChainMs.toFixed(0)} against ${shortChainMs.toFixed(0)} ms`,
    ratio: longChainMs / shortChainMs,
    maxRatio: 12,
  });
}

/** Verifies that workflows do not deadlock when they far outnumber the worker slots. */
async function benchmarkSlotContention(serverManager) {
  const node = await serverManager.startBaton({ BATON_SLOTS: '16' });
  const branchIds = ['a', 'b', 'c'];
  const runFanOut = await registerWorkflow(node, 'fan-out', [
    ...branchIds.map((id) => ({ id, agent: 'echo' })),
    { id: 'join', agent: 'echo', needs: branchIds, input: '{{ steps.a.text }}' },
  ]);
  const durationMs = await measureDurationMs(() =>
    Promise.all(
      Array.from({ length: CONCURRENT_WORKFLOW_COUNT }, (_, index) => runFanOut(`hello ${index}`)),
    ),
  );
  console.log(
    `1,000 concurrent four-step workflows on 16 slots all completed in ${durationMs.toFixed(0)} ms`,
  );
  await node.stop();
}

export async function benchmarkWorkflows({ serverManager, baton }) {
  await benchmarkStepOverhead(baton);
  await benchmarkSlotContention(serverManager);
}
