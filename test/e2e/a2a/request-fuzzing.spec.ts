/**
 * Sends seeded mutations of valid requests to every binding and to the admin API. None may cause an
 * internal error, a crash or a partially stored task.
 */
import { LegacyA2AService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import * as grpc from '@grpc/grpc-js';
import * as fc from 'fast-check';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import {
  buildAdminCorpus,
  buildGrpcSendRequest,
  buildJsonRpcCorpus,
  buildLegacyJsonRpcCorpus,
  buildLegacyRestCorpus,
  buildRestCorpus,
} from './fuzz-corpus.js';

const FUZZ_OPTIONS = { seed: 1, numRuns: 600, endOnFailure: true };

const baton = useTestCluster({
  BATON_MAX_REQUEST_BYTES: '100000',
  BATON_DEFAULT_AGENT: 'echo',
  BATON_WEBHOOK_ALLOW: '127.0.0.1',
});
const receiver = useWebhookReceiver();
let agent, corpusParams;

beforeAll(async () => {
  agent = await baton.registerModuleAgent('task-echo.mjs', {}, 'echo');
  corpusParams = { taskId: (await agent.sendMessage()).id, url: receiver.createEndpoint().url };
});

afterEach(async () => {
  await waitUntil(async () => {
    const rows = await baton.runSql("SELECT FROM tasks WHERE state <> 'TASK_STATE_COMPLETED'");
    return rows.length === 0;
  });
  const inconsistentTasks = await baton.runSql(
    `SELECT id FROM tasks t
     WHERE seq IS DISTINCT FROM (SELECT max(seq) FROM task_events WHERE task_id = t.id)`,
  );
  expect(inconsistentTasks).toEqual([]);
  expect(baton.apiNode.output).not.toContain('"level":"error"');
});

const replacementArbitrary = fc.oneof(
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
  fc.constantFrom(
    undefined,
    null,
    '',
    '\0',
    '\ud83d',
    -1,
    2 ** 31,
    1e30,
    [null],
    { toString: 1 },
    'x'.repeat(3000),
    'x'.repeat(110_000),
  ),
);

/** Lists the key path of every value in `value`, including the empty path of the root. */
function listKeyPaths(value) {
  if (typeof value !== 'object') return [[]];
  const childPaths = Object.keys(value).flatMap((key) =>
    listKeyPaths(value[key]).map((path) => [key, ...path]),
  );
  return [[], ...childPaths];
}

/** Returns a copy of `value` with `replacement` at the given key path. */
function replaceAtPath(value, [key, ...remainingKeys], replacement) {
  if (key === undefined) return replacement;
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[key] = replaceAtPath(value[key], remainingKeys, replacement);
  return copy;
}

/**
 * Replaces one value, at any depth, in requests of `corpus`, and asserts that no response is an
 * internal error.
 * @param sendRequest Takes a target and a body, and resolves to the HTTP response.
 */
function fuzzRequests(corpus, sendRequest) {
  const cases = corpus.flatMap(([target, body]) =>
    listKeyPaths(body).map((path) => [target, body, path]),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...cases),
    replacementArbitrary,
    async ([target, body, path], replacement) => {
      const response = await sendRequest(target, replaceAtPath(body, path, replacement));
      const text = await response.text();
      const isInternalError = response.status >= 500 || text.includes('-32603');
      expect(isInternalError ? `${response.status} ${text}` : undefined).toBeUndefined();
    },
  );
  return fc.assert(property, FUZZ_OPTIONS);
}

const postJson = (version, path, body) =>
  agent.fetchPath(path, {
    method: 'POST',
    headers: { 'A2A-Version': version },
    body: JSON.stringify(body),
  });

function sendAdminRequest(target, value) {
  const [method, path] = target.split(' ');
  const queryEntries = Object.entries(Object(value))
    .slice(0, 9)
    .map(([key, field]) => [
      key,
      typeof field === 'string' ? field.slice(0, 3000) : JSON.stringify(field),
    ]);
  const query = method === 'GET' ? new URLSearchParams(queryEntries) : '';
  const body = method === 'GET' ? undefined : JSON.stringify(value);
  return fetch(`${baton.url}/admin/v1/${path}?${query}`, {
    method,
    body,
    headers: { 'X-API-Key': ADMIN_KEY },
  });
}

describe('mutated JSON requests', () => {
  test.each([
    ['1.0', buildJsonRpcCorpus],
    ['0.3', buildLegacyJsonRpcCorpus],
  ])('cause no internal error on JSON-RPC %s', (version, buildCorpus) =>
    fuzzRequests(buildCorpus(corpusParams), (method, params) =>
      postJson(version, '', { jsonrpc: '2.0', id: 1, method, params }),
    ),
  );

  test.each([
    ['1.0', buildRestCorpus],
    ['0.3', buildLegacyRestCorpus],
  ])('cause no internal error on REST %s', (version, buildCorpus) =>
    fuzzRequests(buildCorpus(corpusParams), (path, body) => postJson(version, path, body)),
  );

  test('cause no internal error on the admin API', async () => {
    await fuzzRequests(buildAdminCorpus((await baton.createClient()).id), sendAdminRequest);
  });
});

describe('malformed path segments', () => {
  const PATH_TEMPLATES = [
    'a2a/$/tasks',
    'a2a/echo/tasks/$',
    'a2a/echo/v1/tasks/$',
    'a2a/$/.well-known/agent.json',
    'admin/v1/agents/$',
    'admin/v1/clients/$',
    'admin/v1/tasks/$',
  ];

  test.each([
    ['an incomplete escape', '%'],
    ['a NUL character', '%00'],
    ['a lone surrogate', '%ED%A0%BD'],
    ['5000 characters', 'x'.repeat(5000)],
  ])('returns 400 or 404 for %s', async (_, segment) => {
    for (const template of PATH_TEMPLATES) {
      const version = template.includes('echo/v1') ? '0.3' : '1.0';
      const headers = { 'X-API-Key': ADMIN_KEY, 'A2A-Version': version };
      const response = await fetch(`${baton.url}/${template.replace('$', segment)}`, { headers });
      expect([400, 404]).toContain(response.status);
    }
  });
});

describe('mutated protobuf requests', () => {
  test.each([
    ['1.0', A2AService],
    ['0.3', LegacyA2AService],
  ])('cause no internal error on gRPC %s', async (version, service) => {
    const address = `127.0.0.1:${Number(baton.apiNode.env.PORT) + 1}`;
    const client = new grpc.Client(address, grpc.credentials.createInsecure());
    const headers = grpc.Metadata.fromHttp2Headers({
      'x-api-key': ADMIN_KEY,
      'a2a-version': version,
    });
    const validBody = service.sendMessage.requestSerialize(
      buildGrpcSendRequest(version, corpusParams),
    );
    const bodyArbitrary = fc.oneof(
      fc
        .tuple(fc.nat(validBody.length - 1), fc.nat(255))
        .map(([index, byte]) => Buffer.from(validBody).fill(byte, index, index + 1)),
      fc.uint8Array().map(Buffer.from),
      fc.constant(Buffer.alloc(110_000)),
    );
    const unaryPaths = Object.values(service)
      .filter((method) => !method.responseStream)
      .map((method) => method.path);
    const pathArbitrary = fc.oneof(
      fc.constant(service.sendMessage.path),
      fc.constantFrom(...unaryPaths),
    );
    const identity = (bytes) => bytes;

    const property = fc.asyncProperty(pathArbitrary, bodyArbitrary, async (path, body) => {
      const error = await new Promise((resolve) =>
        client.makeUnaryRequest(path, identity, identity, body, headers, resolve),
      );
      const isInternalError = [grpc.status.INTERNAL, grpc.status.UNKNOWN].includes(error?.code);
      expect(isInternalError ? error : undefined).toBeUndefined();
    });
    await fc.assert(property, FUZZ_OPTIONS).finally(() => client.close());
  });
});
