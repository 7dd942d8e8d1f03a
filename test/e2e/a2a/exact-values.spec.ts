import { A2AService } from '@a2a-js/sdk/server/grpc';
import * as grpc from '@grpc/grpc-js';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { buildMessage, getState, getStatusText } from '../../support/a2a-client.js';
import { createEventPublisher } from '../../support/agent-helpers.js';
import {
  EXACT_JSON_CASES,
  insertProtoKey,
  LARGE_INTEGER,
  LARGE_INTEGER_JSON,
  parseVerbatim,
  PROTO_KEY_JSON,
  PROTO_KEY_PLACEHOLDER,
} from '../../support/exact-json.js';
import { buildSendRequest, collectEvents, createSdkClient } from '../../support/sdk-client.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { fetchAgentCard } from '../remote/remote-helpers.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1' });
const receiver = useWebhookReceiver();

/** Returns the message's parts and metadata as an artifact. */
let echoAgent;
/** Parses the message's text as JSON, and returns it as a data part. */
let parsingAgent;

beforeAll(async () => {
  echoAgent = await baton.registerInlineAgent(async (turn) => {
    const { parts, metadata } = turn.input.message;
    await turn.emit({ artifact: { artifactId: 'echo', parts, metadata } });
  });
  parsingAgent = await baton.registerInlineAgent(async (turn) => {
    const data = JSON.parse(turn.input.text, (_, value, { source }) =>
      /^-?\d{16,}$/.test(source) ? BigInt(source) : value,
    );
    await turn.emit({ artifact: { artifactId: 'parsed', parts: [{ data }] } });
  });
});

const buildDataMessage = (data) => buildMessage({ parts: [{ data }], metadata: data });

function buildLegacyMessage(parts, metadata) {
  return { kind: 'message', messageId: randomUUID(), role: 'user', parts, metadata };
}

function postRest(path, body, version) {
  const headers = { 'A2A-Version': version, 'Content-Type': 'application/json' };
  return echoAgent.fetchPath(path, { method: 'POST', body: JSON.stringify(body), headers });
}

/** The history is omitted, so that a match is in the agent's output. */
const configuration = { historyLength: 0, blocking: true };

const sendJsonRpc = (method) => (data) =>
  echoAgent.sendRpcRequest(method, { message: buildDataMessage(data), configuration });
const sendRest = (path) => (data) =>
  postRest(path, { message: buildDataMessage(data), configuration }, '1.0');
const sendLegacyJsonRpc = (method) => (data) =>
  echoAgent.sendRpcRequest(
    method,
    { message: buildLegacyMessage([{ kind: 'data', data }], data), configuration },
    { 'A2A-Version': '0.3' },
  );
const sendLegacyRest = (path) => (data) => {
  const content = [{ data: { data } }];
  const message = { messageId: randomUUID(), role: 'ROLE_USER', content, metadata: data };
  return postRest(path, { message, configuration }, '0.3');
};

function expectEcho(text, json) {
  const artifactText = text.slice(text.indexOf('"artifactId"'));
  expect(artifactText).toContain(`"data":${json}`);
  expect(artifactText).toContain(`"metadata":${json}`);
}

describe.each(EXACT_JSON_CASES)('%s in data and metadata', (_, json) => {
  test.each([
    ['JSON-RPC 1.0', sendJsonRpc('SendMessage')],
    ['a JSON-RPC 1.0 stream', sendJsonRpc('SendStreamingMessage')],
    ['HTTP+JSON 1.0', sendRest('message:send')],
    ['an HTTP+JSON 1.0 stream', sendRest('message:stream')],
    ['JSON-RPC 0.3', sendLegacyJsonRpc('message/send')],
    ['a JSON-RPC 0.3 stream', sendLegacyJsonRpc('message/stream')],
    ['HTTP+JSON 0.3', sendLegacyRest('v1/message:send')],
    ['an HTTP+JSON 0.3 stream', sendLegacyRest('v1/message:stream')],
  ])('is unchanged over %s', async (_, sendData) => {
    expectEcho(await (await sendData(parseVerbatim(json))).text(), json);
  });

  test('is unchanged in a 1.0 webhook', async () => {
    const endpoint = receiver.createEndpoint();
    await echoAgent.callMethod('SendMessage', {
      message: buildDataMessage(parseVerbatim(json)),
      configuration: { taskPushNotificationConfig: { url: endpoint.url } },
    });
    await endpoint.waitForCompletion();
    expectEcho(endpoint.requests.find(({ body }) => body.includes('"artifactId"')).body, json);
  });

  test('is unchanged in a 0.3 webhook', async () => {
    const endpoint = receiver.createEndpoint();
    const data = parseVerbatim(json);
    const params = {
      message: buildLegacyMessage([{ kind: 'data', data }], data),
      configuration: { pushNotificationConfig: { url: endpoint.url } },
    };
    await echoAgent.callMethod('message/send', params, { 'A2A-Version': '0.3' });
    await endpoint.waitForCompletion();
    expectEcho(endpoint.requests.at(-1).body, json);
  });

  test('is unchanged by an SDK executor', async () => {
    const agent = await baton.registerExecutorAgent(async (context, eventBus) => {
      const { publishTask, publishStatus } = createEventPublisher(context, eventBus);
      const { parts, metadata } = context.userMessage;
      publishTask();
      const artifact = { artifactId: 'echo', parts, metadata };
      eventBus.publish({ kind: 'artifactUpdate', data: { artifact } });
      publishStatus('COMPLETED');
    });
    const params = { message: buildDataMessage(parseVerbatim(json)), configuration };
    expectEcho(await (await agent.sendRpcRequest('SendMessage', params)).text(), json);
  });
});

describe('an integer beyond 2^53', () => {
  test('is echoed as a JSON-RPC id', async () => {
    const body = `{"jsonrpc":"2.0","id":${LARGE_INTEGER},"method":"ListTasks","params":{}}`;
    expect(await (await parsingAgent.postBody(body)).text()).toContain(
      `"id":${LARGE_INTEGER},"result"`,
    );
  });

  test('is wrapped in an object in 0.3 if it is the whole data', async () => {
    const message = buildLegacyMessage([{ kind: 'text', text: LARGE_INTEGER }]);
    const headers = { 'A2A-Version': '0.3' };
    const response = await parsingAgent.sendRpcRequest('message/send', { message }, headers);
    expect(await response.text()).toContain(`"data":{"value":${LARGE_INTEGER}}`);
  });
});

test('a number that overflows a double is rejected with its field', async () => {
  const response = await sendRest('message:send')({ amount: JSON.rawJSON('1e999') });
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toBe(
    'body: the number in the field "amount" is too large',
  );
});

describe('gRPC', () => {
  const connectTo = (agent) => createSdkClient(agent.url, ADMIN_KEY, 'GRPC');

  describe.each([
    ['an integer beyond 2^53', LARGE_INTEGER_JSON, 'parts[0].data.order.ids[0]'],
    ['a __proto__ key', PROTO_KEY_JSON, 'parts[0].data.__proto__'],
  ])('a result with %s', (_, json, field) => {
    test('fails a send, naming the field', async () => {
      const client = await connectTo(parsingAgent);
      await expect(client.sendMessage(buildSendRequest(json))).rejects.toThrow(field);
    });

    test('fails a stream, naming the field', async () => {
      const stream = (await connectTo(parsingAgent)).sendMessageStream(buildSendRequest(json));
      await expect(collectEvents(stream)).rejects.toThrow(field);
    });
  });

  test('rejects a number that its sender may have rounded', async () => {
    const request = buildSendRequest({ parts: [{ data: { id: Number(LARGE_INTEGER) } }] });
    await expect((await connectTo(echoAgent)).sendMessage(request)).rejects.toThrow(
      'message.parts[0].data.id',
    );
  });

  test('accepts the largest safe integer and a large floating-point number', async () => {
    const data = { id: Number.MAX_SAFE_INTEGER, mass: 5.97e24 };
    const client = await connectTo(echoAgent);
    const task = await client.sendMessage(buildSendRequest({ parts: [{ data }] }));
    expect(task.artifacts[0].parts[0].content.value).toEqual(data);
  });

  test('rejects a request with a __proto__ key', async () => {
    const { path, requestSerialize, responseDeserialize } = A2AService.sendMessage;
    const parts = [{ data: { [PROTO_KEY_PLACEHOLDER]: 1 } }];
    const bytes = insertProtoKey(requestSerialize(buildSendRequest({ parts })));
    const { supportedInterfaces } = await fetchAgentCard(echoAgent);
    const { url } = supportedInterfaces.find(({ protocolBinding }) => protocolBinding === 'GRPC');
    const client = new grpc.Client(url, grpc.credentials.createInsecure());
    const metadata = grpc.Metadata.fromHttp2Headers({
      'a2a-version': '1.0',
      'baton-agent': echoAgent.slug,
      'x-api-key': ADMIN_KEY,
    });
    const sendRequest = promisify(client.makeUnaryRequest.bind(client));
    await expect(
      sendRequest(path, () => bytes, responseDeserialize, {}, metadata).finally(() =>
        client.close(),
      ),
    ).rejects.toThrow(/INVALID_ARGUMENT.*__proto__/);
  });
});

describe('a remote agent', () => {
  const credentials = { type: 'apiKey', key: ADMIN_KEY };
  const registerProxy = ({ url }, binding, protocolVersion = '1.0') =>
    baton.registerRemoteAgent({ url, credentials, binding, protocolVersion });

  describe.each([
    ['JSONRPC', '1.0'],
    ['HTTP+JSON', '1.0'],
    ['JSONRPC', '0.3'],
    ['HTTP+JSON', '0.3'],
  ])('over %s %s', (binding, protocolVersion) => {
    let proxy;
    beforeAll(async () => {
      proxy = await registerProxy(echoAgent, binding, protocolVersion);
    });

    test.each(EXACT_JSON_CASES)('receives and returns %s', async (_, json) => {
      const params = { message: buildDataMessage(parseVerbatim(json)), configuration };
      expectEcho(await (await proxy.sendRpcRequest('SendMessage', params)).text(), json);
    });

    test('receives and returns data that is only an integer beyond 2^53', async () => {
      const message = buildMessage({ parts: [{ data: JSON.rawJSON(LARGE_INTEGER) }] });
      const response = await proxy.sendRpcRequest('SendMessage', { message, configuration });
      expect(await response.text()).toMatch(new RegExp(`"(data|value)":${LARGE_INTEGER}`));
    });
  });

  test.each([
    [LARGE_INTEGER_JSON, 'message.parts[0].data.order.ids[0]'],
    [PROTO_KEY_JSON, 'message.parts[0].data.__proto__'],
  ])('is not sent %s over gRPC', async (json, field) => {
    const proxy = await registerProxy(echoAgent, 'GRPC');
    const task = await proxy.sendMessage({ parts: [{ data: parseVerbatim(json) }] });
    expect([getState(task), getStatusText(task)]).toEqual([
      'FAILED',
      expect.stringContaining(field),
    ]);
  });
});
