import assert from 'node:assert/strict';
import { LLM_APIS } from '../../test/support/mock-llm-provider.js';
import { registerLlmAgent } from '../agent-registration.js';
import {
  buildMessage,
  callMethod,
  openMessageStream,
  parseSseEvents,
  postJson,
  sendMessage,
} from '../clients.js';
import { compareThroughput, getMedian, measureAlternately, printResult } from '../measure.js';

const STREAM_COUNT = 200;
const TOKEN_COUNT = 500;
const EXPECTED_TEXT = Array.from({ length: TOKEN_COUNT }, (_, index) => `token ${index} `).join('');

/** How to call the provider directly in each API. */
const PROVIDER_APIS = {
  'openai-chat': {
    path: 'chat/completions',
    messagesField: 'messages',
    getToken: (event) => event.choices[0]?.delta.content,
  },
  'openai-responses': {
    path: 'responses',
    messagesField: 'input',
    getToken: (event) => event.delta,
  },
  anthropic: {
    path: 'messages',
    messagesField: 'messages',
    getToken: (event) => event.delta?.text,
  },
};

const getArtifactText = ({ parts }) => parts.map((part) => part.text).join('');

/**
 * Opens `STREAM_COUNT` streams concurrently and returns their median duration. Verification runs
 * after all have ended, so that it does not affect the measurement.
 */
async function measureStreamsMs(openStream, verifyEvents) {
  const startTime = performance.now();
  async function readStream() {
    const body = await openStream();
    return { text: await body.text(), durationMs: performance.now() - startTime };
  }
  const streams = await Promise.all(Array.from({ length: STREAM_COUNT }, readStream));
  for (const { text } of streams) await verifyEvents(parseSseEvents(text));
  return getMedian(streams.map(({ durationMs }) => durationMs));
}

function measureBatonStreamsMs(baton) {
  return measureStreamsMs(
    () => openMessageStream(baton, 'llm', String(TOKEN_COUNT)),
    async (events) => {
      const chunks = events.flatMap(({ result }) => result.artifactUpdate?.artifact ?? []);
      assert.equal(chunks.map(getArtifactText).join(''), EXPECTED_TEXT);
      const storedTask = await callMethod(baton, 'llm', 'GetTask', {
        id: events[0].result.task.id,
      });
      assert.equal(getArtifactText(storedTask.artifacts[0]), EXPECTED_TEXT);
    },
  );
}

function measureProviderStreamsMs(llmProvider, { path, messagesField, getToken }) {
  const body = { [messagesField]: [{ role: 'user', content: [{ text: String(TOKEN_COUNT) }] }] };
  return measureStreamsMs(
    () => postJson(llmProvider, `/paced/v1/${path}`, body),
    (events) => assert.equal(events.map(getToken).join(''), EXPECTED_TEXT),
  );
}

export async function benchmarkLlmStreams({ serverManager, baton }) {
  const llmProvider = await serverManager.startLlmProvider();
  for (const api of LLM_APIS) {
    await registerLlmAgent(baton, llmProvider, api);
    const [batonMs, providerMs] = await measureAlternately(
      [
        () => measureBatonStreamsMs(baton),
        () => measureProviderStreamsMs(llmProvider, PROVIDER_APIS[api]),
      ],
      1,
    );
    printResult(`${STREAM_COUNT} model streams against the provider, ${api}`, {
      summary: `${batonMs.toFixed(0)} against ${providerMs.toFixed(0)} ms`,
      ratio: batonMs / providerMs,
      maxRatio: 1.1,
    });
  }
  await llmProvider.stop();
}

export async function benchmarkMcpToolCalls({ baton, peer }) {
  async function callEchoTool(input) {
    const params = { name: 'echo', arguments: { input } };
    const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    const body = await postJson(baton, '/mcp', request);
    assert.equal(parseSseEvents(await body.text())[0].result.content[0].text, input);
  }

  async function sendToPeer(input) {
    const task = await sendMessage(peer, 'echo', buildMessage(input));
    assert.equal(task.artifacts[0].parts[0].text, input);
  }

  await compareThroughput("MCP tool calls, against the peer's sends", {
    subject: baton,
    reference: peer,
    sendRequest: (server) => {
      const input = `hello ${Math.random()}`;
      return server === baton ? callEchoTool(input) : sendToPeer(input);
    },
    minRatio: 1,
  });
}
