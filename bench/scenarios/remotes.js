import assert from 'node:assert/strict';
import { sendEcho, streamChunks, warmUpServers } from '../clients.js';
import {
  compareThroughput,
  measureAlternately,
  measureDurationMs,
  measureLatencyMs,
  printResult,
  runConcurrently,
} from '../measure.js';

const VOCABULARY_SIZE = 2000;
/** Multiples of this number are evenly distributed modulo 1. */
const GOLDEN_RATIO_CONJUGATE = 0.6180339887;

export async function benchmarkRemoteAgents({ serverManager, peer }) {
  const baton = await serverManager.startBaton();
  const remotePeer = await serverManager.startPeer({ inMemory: true });
  for (const slug of ['echo', 'chunks']) {
    const supportedInterfaces = [
      { url: `${remotePeer.url}/a2a/${slug}/`, protocolBinding: 'JSONRPC' },
    ];
    const card = { name: slug, supportedInterfaces, capabilities: { streaming: true } };
    await baton.callAdminApi('PUT', `agents/${slug}`, { kind: 'remote', config: { card } });
  }
  await warmUpServers(baton);
  await compareThroughput('Sends to a remote agent', {
    subject: baton,
    reference: peer,
    sendRequest: sendEcho,
    minRatio: 2,
  });

  // The SDK's server slows down as an artifact grows, so the scaling test's remote is a Baton node.
  const remoteBaton = await serverManager.startBaton();
  const config = {
    url: `${remoteBaton.url}/a2a/chunks/`,
    credentials: { type: 'apiKey', key: remoteBaton.apiKey },
  };
  await baton.callAdminApi('PUT', 'agents/chunks', { kind: 'remote', config });
  const [longStreamMs, shortStreamMs] = await measureAlternately(
    [20_000, 2000].map(
      (chunkCount) => () => measureDurationMs(() => streamChunks(baton, chunkCount)),
    ),
  );
  printResult('20,000 relayed chunks against 2,000', {
    summary: `${longStreamMs.toFixed(0)} against ${shortStreamMs.toFixed(0)} ms`,
    ratio: longStreamMs / shortStreamMs,
    maxRatio: 12,
  });
  await Promise.all([baton.stop(), remotePeer.stop(), remoteBaton.stop()]);
}

/** Returns a synthetic word. The frequencies follow a Zipf distribution, as in natural text. */
function generateWord(seed) {
  const rank = Math.floor(VOCABULARY_SIZE ** ((seed * GOLDEN_RATIO_CONJUGATE) % 1));
  return `w${[...String(rank)].map((digit) => 'bcdfghklmn'[digit]).join('')}o`;
}

function generatePhrase(seed, wordCount) {
  const words = Array.from({ length: wordCount }, (_, index) =>
    generateWord(seed * 31 + index ** 2),
  );
  return words.join(' ');
}

async function startNodeWithAgents(serverManager, agentCount) {
  // Without a worker, no health check calls the URL of these placeholder agents.
  const node = await serverManager.startBaton({ BATON_ROLE: 'api' });
  await runConcurrently(agentCount, (index) => {
    const card = {
      name: generatePhrase(index + 0.25, 2),
      description: generatePhrase(index, 12),
      url: 'http://127.0.0.1:9/',
      skills: [
        { id: 'main', tags: [generateWord(index * 7)], examples: [generatePhrase(index + 0.5, 5)] },
      ],
    };
    return node.callAdminApi('PUT', `agents/agent-${index}`, { kind: 'remote', config: { card } });
  });
  return node;
}

async function searchDirectory({ url, apiKey }, query) {
  const response = await fetch(`${url}/a2a?limit=20&${query}`, {
    headers: { 'X-API-Key': apiKey },
  });
  assert.ok(Array.isArray((await response.json()).items));
}

export async function benchmarkDirectorySearch({ serverManager }) {
  const nodes = [
    await startNodeWithAgents(serverManager, 10_000),
    await startNodeWithAgents(serverManager, 1000),
  ];
  let seed = 0;
  const queryBuilders = {
    'two words': () => `q=${generatePhrase(seed++, 2)}`,
    'a tag': () => `tag=${generateWord(seed++)}`,
    'the most common word': () => `q=${generateWord(0)}`,
  };
  for (const [name, buildQuery] of Object.entries(queryBuilders)) {
    const [largeDirectoryMs, smallDirectoryMs] = await measureAlternately(
      nodes.map((node) => () => measureLatencyMs(() => searchDirectory(node, buildQuery()), 1000)),
    );
    printResult(`Directory of 10,000 against 1,000: ${name}`, {
      summary: `${largeDirectoryMs.toFixed(2)} against ${smallDirectoryMs.toFixed(2)} ms`,
      ratio: largeDirectoryMs / smallDirectoryMs,
      maxRatio: 3,
    });
  }
  await Promise.all(nodes.map((node) => node.stop()));
}
