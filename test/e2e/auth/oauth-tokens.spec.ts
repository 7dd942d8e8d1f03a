import { jest } from '@jest/globals';
import { generateKeyPair, UnsecuredJWT } from 'jose';
import { buildMessage, getArtifactTexts, getState } from '../../support/a2a-client.js';
import { OIDC_AUDIENCE, TestOidcProvider } from '../../support/oidc-provider.js';
import { BINDINGS, buildSendRequest, createSdkClient } from '../../support/sdk-client.js';
import { ADMIN_KEY, TestCluster, useTestClusterFactory } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const createCluster = useTestClusterFactory();
const provider = new TestOidcProvider();
const baton = new TestCluster();
let agent;

beforeAll(async () => {
  // The provider warns that it keeps its state in memory.
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  await provider.start();
  await baton.initialize({ ...provider.env, BATON_OIDC_GROUPS_CLAIM: 'realm_access.roles' });
  await baton.startNode();
  agent = await baton.registerInlineAgent((turn) =>
    JSON.stringify([turn.caller, turn.input, process.env]),
  );
});
afterAll(() => baton.destroy().then(() => provider.stop()));

const buildBearerHeaders = (token) => ({
  'X-API-Key': undefined,
  Authorization: `Bearer ${token}`,
});
const listTasks = (token, caller = agent) =>
  caller.sendRpcRequest('ListTasks', {}, buildBearerHeaders(token));

async function getCard(caller, version = '1.0') {
  const headers = { 'A2A-Version': version };
  return (await caller.fetchPath('.well-known/agent-card.json', { headers })).json();
}

describe.each(BINDINGS)("a token from the card's client credentials flow, over %s", (binding) => {
  let token, agentOutput;
  beforeAll(async () => {
    const { securitySchemes, securityRequirements } = await getCard(agent);
    const { tokenUrl } = securitySchemes.oauth2.oauth2SecurityScheme.flows.clientCredentials;
    const scopes = securityRequirements.find(({ schemes }) => schemes.oauth2).schemes.oauth2.list;
    token = await provider.requestToken(scopes.join(' '), tokenUrl);
    const client = await createSdkClient(agent.url, token, binding);
    const task = await client.sendMessage(buildSendRequest('x'));
    agentOutput = task.artifacts[0].parts[0].content.value;
  });

  test('identifies the caller to the agent', () => {
    const [caller] = JSON.parse(agentOutput);
    expect(caller).toEqual({ id: `${provider.issuer}#billing-app`, name: 'billing-app' });
  });

  test('exposes no credential to the agent or the log', () => {
    for (const secret of [token, ADMIN_KEY, baton.env.BATON_SECRET_KEY])
      expect(agentOutput + baton.apiNode.output).not.toContain(secret);
  });
});

describe('task ownership', () => {
  let task;
  const callWithClaims = async (claims, method, params) =>
    agent.callMethod(method, params, buildBearerHeaders(await provider.signToken(claims)));
  beforeAll(async () => {
    ({ task } = await callWithClaims({ jti: '1' }, 'SendMessage', { message: buildMessage() }));
  });

  test('returns the task to another token of the same subject', async () => {
    const result = await callWithClaims({ jti: '2' }, 'GetTask', { id: task.id });
    expect(getArtifactTexts(result)).toHaveLength(1);
  });

  test('returns -32001 to another subject', async () => {
    await expect(
      callWithClaims({ sub: 'other' }, 'GetTask', { id: task.id }),
    ).rejects.toMatchObject({ code: -32001 });
  });
});

describe('scopes', () => {
  test('returns 403 that names the missing scope', async () => {
    const response = await listTasks(await provider.requestToken('agent:other'));
    expect(response.status).toBe(403);
    expect(response.headers.get('www-authenticate')).toContain(
      `error="insufficient_scope", scope="agent:${agent.slug}"`,
    );
    expect((await response.json()).error.message).toContain(`agent:${agent.slug}`);
  });

  test('reads scopes from the scp claim', async () => {
    const token = await provider.signToken({ scope: undefined, scp: ['a', `agent:${agent.slug}`] });
    expect((await listTasks(token)).status).toBe(200);
  });
});

describe('token validation', () => {
  const getUnixTime = () => Math.floor(Date.now() / 1000);

  test.each([
    ['another issuer', () => provider.signToken({ iss: 'https://elsewhere.example' })],
    ['another audience', () => provider.signToken({ aud: 'another-api' })],
    ['exp in the past', () => provider.signToken({ exp: getUnixTime() - 1 })],
    ['no exp', () => provider.signToken({ exp: undefined })],
    ['nbf in the future', () => provider.signToken({ nbf: getUnixTime() + 600 })],
    ['no sub', () => provider.signToken({ sub: undefined })],
    ['a NUL character in sub', () => provider.signToken({ sub: 'a\0' })],
    [
      'an unknown signing key',
      async () => provider.signToken({}, (await generateKeyPair('RS256')).privateKey),
    ],
    [
      'an HS256 signature',
      () => provider.signToken({}, new TextEncoder().encode(provider.signingKeys[0].n), 'HS256'),
    ],
    [
      'no signature',
      () =>
        new UnsecuredJWT({ iss: provider.issuer, aud: OIDC_AUDIENCE, sub: 'x', scope: 'agent:*' })
          .setExpirationTime('1h')
          .encode(),
    ],
  ])('returns 401 for a token with %s', async (_, createToken) => {
    const response = await listTasks(await createToken());
    expect(response.status).toBe(401);
    expect(response.headers.get('www-authenticate')).toContain('invalid_token');
  });

  test('accepts both signing keys after the provider rotates its key', async () => {
    const oldToken = await provider.requestToken('agent:*');
    await provider.rotateSigningKey();
    const newToken = await provider.requestToken('agent:*');
    await waitUntil(async () => (await listTasks(newToken)).ok, 5000);
    expect((await listTasks(oldToken)).status).toBe(200);
  });
});

describe('group mappings', () => {
  const GROUP_PATH = 'groups/%2Fops';
  const FORBIDDEN = { agent: 403, tasks: 403, clients: 403 };
  let token;
  const mapGroup = () =>
    baton.callAdminApi('PUT', GROUP_PATH, { role: 'operator', agents: [agent.slug] });

  async function getStatuses() {
    const headers = { Authorization: `Bearer ${token}` };
    return {
      agent: (await listTasks(token)).status,
      tasks: (await fetch(`${baton.url}/admin/v1/tasks`, { headers })).status,
      clients: (await fetch(`${baton.url}/admin/v1/clients`, { headers })).status,
    };
  }

  beforeAll(async () => {
    const claims = { scope: '', name: 'On call', realm_access: { roles: ['/ops', 'unknown'] } };
    token = await provider.signToken(claims);
  });
  afterEach(() => baton.callAdminApi('DELETE', GROUP_PATH));

  test('returns 403 when no group of the token is mapped', async () => {
    expect(await getStatuses()).toEqual(FORBIDDEN);
  });

  test('applies a new mapping to a token that is already in use', async () => {
    await getStatuses();
    await mapGroup();
    expect(await getStatuses()).toEqual({ agent: 200, tasks: 200, clients: 403 });
  });

  test('returns 403 after the mapping is deleted', async () => {
    await mapGroup();
    await getStatuses();
    await baton.callAdminApi('DELETE', GROUP_PATH);
    expect(await getStatuses()).toEqual(FORBIDDEN);
  });
});

// The statuses are for a key in X-API-Key, a key as a bearer token, and an access token.
describe.each([
  [undefined, ['apiKey', 'bearer', 'oauth2', 'oauth2Code', 'openIdConnect'], [200, 200, 200]],
  [['apiKey'], ['apiKey'], [200, 401, 401]],
  [['bearer'], ['bearer'], [401, 200, 401]],
  [['oauth2'], ['oauth2', 'oauth2Code'], [401, 401, 200]],
  [['openIdConnect'], ['openIdConnect'], [401, 401, 200]],
])('securitySchemes %j', (securitySchemes, expectedSchemes, expectedStatuses) => {
  let caller;
  beforeAll(
    async () => (caller = await baton.registerModuleAgent('echo.mjs', { securitySchemes })),
  );

  test('are declared in the 1.0 card', async () => {
    const card = await getCard(caller);
    expect(Object.keys(card.securitySchemes)).toEqual(expectedSchemes);
    expect(card.securityRequirements.flatMap(({ schemes }) => Object.keys(schemes))).toEqual(
      expectedSchemes,
    );
  });

  test('are declared in the 0.3 card', async () => {
    const card = await getCard(caller, '0.3');
    expect(Object.keys(card.securitySchemes)).toEqual(expectedSchemes);
    expect(card.security.flatMap(Object.keys)).toEqual(expectedSchemes);
  });

  test('are enforced', async () => {
    const responses = [
      await caller.sendRpcRequest('ListTasks', {}),
      await listTasks(ADMIN_KEY, caller),
      await listTasks(await provider.signToken(), caller),
    ];
    expect(responses.map(({ status }) => status)).toEqual(expectedStatuses);
  });
});

describe('a provider that is unavailable at startup', () => {
  test('affects only access tokens, until it becomes available', async () => {
    const delayedProvider = await new TestOidcProvider().start();
    delayedProvider.stop();
    const cluster = await createCluster(delayedProvider.env);
    await cluster.startNode();
    const caller = await cluster.registerModuleAgent('task-echo.mjs');
    expect(getState(await caller.sendMessage())).toBe('COMPLETED');
    const { securitySchemes } = await getCard(caller);
    expect(Object.keys(securitySchemes)).toEqual(['apiKey', 'bearer', 'openIdConnect']);
    const token = await delayedProvider.signToken();
    expect((await listTasks(token, caller)).status).toBe(503);

    await delayedProvider.start();
    await waitUntil(async () => (await listTasks(token, caller)).ok).finally(() =>
      delayedProvider.stop(),
    );
    expect((await listTasks(token, caller)).status).toBe(200);
    expect((await getCard(caller)).securitySchemes).toHaveProperty('oauth2');
  });
});
