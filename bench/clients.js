/**
 * Minimal A2A clients, so that the load generator uses as little CPU as possible. A `server`
 * argument is `{ url, port, apiKey?, accessToken? }`.
 */
import { SendMessageRequest, Task } from '@a2a-js/sdk';
import { LegacyA2AService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { connect } from 'node:http2';
import { Agent } from 'undici';
import { DEFAULT_CONNECTIONS, runLoad } from './measure.js';

const WARM_UP_MS = 6000;
/** A gRPC message is prefixed with a compression flag (1 byte) and its length (4 bytes). */
const GRPC_PREFIX_BYTES = 5;
const LEGACY_GRPC_ROLE_USER = 1;
const LEGACY_GRPC_STATE_COMPLETED = 3;

const dispatcher = new Agent({ keepAliveTimeout: 60_000 });

export function buildMessage(text) {
  return { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] };
}

/** @returns The response body, unread. */
export async function postJson({ url, apiKey = '', accessToken }, path, body, version = '1.0') {
  const response = await dispatcher.request({
    origin: url,
    path,
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'a2a-version': version,
      ...(accessToken ? { authorization: `Bearer ${accessToken}` } : { 'x-api-key': apiKey }),
    },
    body: JSON.stringify(body),
  });
  return response.body;
}

/** @returns The response body, unread, as streaming methods need it. */
export function sendRpcRequest(server, slug, method, params, version) {
  return postJson(server, `/a2a/${slug}/`, { jsonrpc: '2.0', id: 1, method, params }, version);
}

/** @returns The JSON-RPC result. Throws on a JSON-RPC error. */
export async function callMethod(server, slug, method, params, version) {
  const body = await sendRpcRequest(server, slug, method, params, version);
  const { result, error } = await body.json();
  assert.ifError(error);
  return result;
}

/** Calls `SendMessage` and returns the task. */
export async function sendMessage(server, slug, message, configuration) {
  const { task } = await callMethod(server, slug, 'SendMessage', { message, configuration });
  return task;
}

/** Calls `SendStreamingMessage` and returns the response body, unread. */
export function openMessageStream(server, slug, text) {
  return sendRpcRequest(server, slug, 'SendStreamingMessage', { message: buildMessage(text) });
}

export function parseSseEvents(streamText) {
  const dataLines = streamText.split('\n').filter((line) => line.startsWith('data: {'));
  return dataLines.map((line) => JSON.parse(line.slice('data: '.length)));
}

/** Makes a unary call to the echo agent, over one HTTP/2 session per server. */
function callGrpc(server, { path, requestSerialize, responseDeserialize }, request, version) {
  server.grpcSession ??= connect(`http://127.0.0.1:${server.port + 1}`).on('error', () => {});
  const body = requestSerialize(request);
  const prefix = Buffer.alloc(GRPC_PREFIX_BYTES);
  prefix.writeUInt32BE(body.length, 1);
  const stream = server.grpcSession.request({
    ':method': 'POST',
    ':path': path,
    'content-type': 'application/grpc',
    te: 'trailers',
    'x-api-key': server.apiKey ?? '',
    'a2a-version': version,
    'baton-agent': 'echo',
  });

  const { promise, resolve, reject } = Promise.withResolvers();
  const chunks = [];
  function checkStatus(headers) {
    if (Number(headers['grpc-status']) > 0)
      reject(new Error(`${server.url}: ${headers['grpc-message']}`));
  }
  stream.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
  stream.on('response', checkStatus).on('trailers', checkStatus);
  stream.on('end', () =>
    resolve(responseDeserialize(Buffer.concat(chunks).subarray(GRPC_PREFIX_BYTES))),
  );
  stream.end(Buffer.concat([prefix, body]));
  return promise;
}

function toEchoResult({ status, artifacts }) {
  return { state: status.state, text: artifacts[0].parts[0].text };
}

/** Each function sends `text` to the echo agent, and returns the task's state and artifact text. */
const SENDERS_BY_BINDING = {
  'JSON-RPC 1.0': async (server, text) =>
    toEchoResult(await sendMessage(server, 'echo', buildMessage(text))),

  'REST 1.0': async (server, text) => {
    const body = await postJson(server, '/a2a/echo/message:send', { message: buildMessage(text) });
    return toEchoResult((await body.json()).task);
  },

  'gRPC 1.0': async (server, text) => {
    const request = SendMessageRequest.fromJSON({ message: buildMessage(text) });
    const { payload } = await callGrpc(server, A2AService.sendMessage, request, '1.0');
    return toEchoResult(Task.toJSON(payload.value));
  },

  'JSON-RPC 0.3': async (server, text) => {
    const message = {
      kind: 'message',
      messageId: randomUUID(),
      role: 'user',
      parts: [{ kind: 'text', text }],
    };
    return toEchoResult(await callMethod(server, 'echo', 'message/send', { message }, '0.3'));
  },

  'REST 0.3': async (server, text) => {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', content: [{ text }] };
    const body = await postJson(server, '/a2a/echo/v1/message:send', { message }, '0.3');
    return toEchoResult((await body.json()).task);
  },

  'gRPC 0.3': async (server, text) => {
    const request = {
      messageId: randomUUID(),
      contextId: '',
      taskId: '',
      role: LEGACY_GRPC_ROLE_USER,
      content: [{ part: { $case: 'text', value: text } }],
      extensions: [],
    };
    const { payload } = await callGrpc(server, LegacyA2AService.sendMessage, { request }, '0.3');
    const { status, artifacts } = payload.value;
    return {
      state: status.state === LEGACY_GRPC_STATE_COMPLETED ? 'completed' : 'other',
      text: artifacts[0].parts[0].part.value,
    };
  },
};

export const BINDINGS = Object.keys(SENDERS_BY_BINDING);

/** Makes a blocking send to the echo agent and verifies the response. */
export async function sendEcho(server, binding = 'JSON-RPC 1.0') {
  const text = `hello ${Math.random()}`;
  const result = await SENDERS_BY_BINDING[binding](server, text);
  assert.match(result.state, /completed$/i);
  assert.equal(result.text, text);
}

/** Makes a non-blocking send to the echo agent, which Baton runs through its queue. */
export async function submitEcho(server) {
  const task = await sendMessage(server, 'echo', buildMessage('hello'), {
    returnImmediately: true,
  });
  assert.ok(task.id);
}

export function createEchoTask(server) {
  return sendMessage(server, 'echo', buildMessage('hello'));
}

/**
 * Streams an artifact of `chunkCount` chunks and verifies each one.
 * @returns The task's id.
 */
export async function streamChunks(server, chunkCount) {
  const body = await openMessageStream(server, 'chunks', String(chunkCount));
  const events = parseSseEvents(await body.text()).map(({ result }) => result);
  const chunks = events.filter((event) => event.artifactUpdate);
  assert.equal(chunks.length, chunkCount);
  chunks.forEach((chunk, index) =>
    assert.equal(chunk.artifactUpdate.artifact.parts[0].text, `token ${index} `),
  );
  assert.equal(events.at(-1).statusUpdate.status.state, 'TASK_STATE_COMPLETED');
  return events[0].task.id;
}

export async function measureFirstEventMs(server) {
  const startTime = performance.now();
  let firstEventMs;
  let streamText = '';
  for await (const chunk of await openMessageStream(server, 'echo', 'hello')) {
    firstEventMs ??= performance.now() - startTime;
    streamText += chunk;
  }
  assert.match(streamText, /^[^]*"task"[^]*TASK_STATE_COMPLETED/);
  return firstEventMs;
}

/** A new server needs a few thousand requests to reach its steady-state throughput. */
export async function warmUpServers(...servers) {
  for (const server of servers)
    await runLoad(() => sendEcho(server), {
      connections: DEFAULT_CONNECTIONS,
      durationMs: WARM_UP_MS,
    });
}
