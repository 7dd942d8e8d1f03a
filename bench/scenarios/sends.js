import { TestOidcProvider } from '../../test/support/oidc-provider.js';
import { BINDINGS, measureFirstEventMs, sendEcho, streamChunks } from '../clients.js';
import {
  compareThroughput,
  measureAlternately,
  measureDurationMs,
  measureLatencyMs,
  measureMedian,
  printResult,
} from '../measure.js';
import { startWebhookReceiver } from '../webhook-receiver.js';

const FIRST_EVENT_SAMPLE_COUNT = 300;

export async function benchmarkBlockingSends({ baton, peer, inMemoryPeer }) {
  for (const binding of BINDINGS)
    await compareThroughput(`Blocking sends, ${binding}`, {
      subject: baton,
      reference: peer,
      inMemoryPeer,
      sendRequest: (server) => sendEcho(server, binding),
      minRatio: 6,
    });
}

export async function benchmarkConnectionCounts({ baton, peer }) {
  for (const connections of [4, 256, 1000])
    await compareThroughput(`Blocking sends, ${connections} connections`, {
      subject: baton,
      reference: peer,
      sendRequest: sendEcho,
      connections,
      minRatio: 1,
    });
}

export async function benchmarkWebhooks({ baton, peer }) {
  using receiver = await startWebhookReceiver();
  await compareThroughput('Tasks with a webhook', {
    subject: baton,
    reference: peer,
    sendRequest: receiver.sendWithWebhook,
    drain: receiver.waitForDeliveries,
    minRatio: 2,
  });
}

export async function benchmarkTokenAuth({ serverManager }) {
  const oidcProvider = await new TestOidcProvider().start();
  try {
    const node = await serverManager.startBaton(oidcProvider.env);
    await compareThroughput('Sends with a token, against a key', {
      subject: { ...node, accessToken: await oidcProvider.requestToken('agent:echo') },
      reference: node,
      sendRequest: sendEcho,
      minRatio: 0.9,
    });
    await node.stop();
  } finally {
    oidcProvider.stop();
  }
}

export async function benchmarkLatency({ baton, peer }) {
  const [batonSendMs, peerSendMs] = await measureAlternately(
    [baton, peer].map((server) => () => measureLatencyMs(() => sendEcho(server), 2000)),
  );
  printResult("One client's median latency", {
    summary: `${batonSendMs.toFixed(2)} against ${peerSendMs.toFixed(2)} ms`,
    ratio: batonSendMs / peerSendMs,
    maxRatio: 0.5,
  });

  const [batonFirstEventMs, peerFirstEventMs] = await measureAlternately(
    [baton, peer].map(
      (server) => () => measureMedian(() => measureFirstEventMs(server), FIRST_EVENT_SAMPLE_COUNT),
    ),
  );
  printResult('Time to the first stream event', {
    summary: `${batonFirstEventMs.toFixed(2)} against ${peerFirstEventMs.toFixed(2)} ms`,
    ratio: batonFirstEventMs / peerFirstEventMs,
    maxRatio: 1,
  });
}

export async function benchmarkStreams({ baton, peer }) {
  const [batonLongStreamMs, batonMs, peerMs] = await measureAlternately([
    () => measureDurationMs(() => streamChunks(baton, 20_000)),
    () => measureDurationMs(() => streamChunks(baton, 2000)),
    () => measureDurationMs(() => streamChunks(peer, 2000)),
  ]);
  printResult('A stream of 2,000 chunks', {
    summary: `${batonMs.toFixed(0)} against ${peerMs.toFixed(0)} ms`,
    ratio: peerMs / batonMs,
    minRatio: 20,
  });
  printResult('20,000 chunks against 2,000', {
    summary: `${batonLongStreamMs.toFixed(0)} against ${batonMs.toFixed(0)} ms`,
    ratio: batonLongStreamMs / batonMs,
    maxRatio: 12,
  });
}
