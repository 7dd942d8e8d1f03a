import { buildMessage, getState, getStatusText } from '../../support/a2a-client.js';
import { TestOidcProvider } from '../../support/oidc-provider.js';
import { useRemoteAgentFactory } from '../../support/remote-agent-server.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { getAgentResource, interceptCalls, suppressSdkLogs } from './remote-helpers.js';

const baton = useTestCluster();
const startRemoteAgent = useRemoteAgentFactory();
suppressSdkLogs();

describe.each([
  [{ type: 'bearer', token: 's3cret' }, ({ headers }) => headers.authorization === 'Bearer s3cret'],
  [
    { type: 'headers', headers: { 'X-Team': 's3cret' } },
    ({ headers }) => headers['x-team'] === 's3cret',
  ],
  [{ type: 'apiKey', key: 's3cret' }, ({ query }) => query.code === 's3cret'],
])('the credentials %j', (credentials, isAuthorized) => {
  let remote, agent;
  beforeEach(async () => {
    const securitySchemes = { key: { apiKeySecurityScheme: { location: 'query', name: 'code' } } };
    remote = await startRemoteAgent({ card: { securitySchemes } });
    agent = await baton.registerRemoteAgent({ url: remote.url, credentials });
  });

  test('are sent to the remote agent', async () => {
    remote.middleware = (request, response, next) =>
      isAuthorized(request) ? next() : response.sendStatus(401);
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });

  test('are not exposed, even if the remote agent echoes them in an error', async () => {
    await agent.sendMessage();
    remote.middleware = ({ url, headers }, response) =>
      response.status(403).json([url, headers.authorization, headers['x-team']]);
    const task = await agent.sendMessage();
    expect(getStatusText(task)).toContain('[secret]');
    const observableData = [
      task,
      await baton.callAdminApi('GET', `agents/${agent.slug}`),
      await baton.callAdminApi('GET', 'audit'),
      await baton.runSql('SELECT * FROM remotes, agent_revisions'),
      baton.apiNode.output,
    ];
    expect(JSON.stringify(observableData)).not.toContain('s3cret');
  });
});

describe('a result that echoes the credentials', () => {
  const token = 'a-long-secret-token';
  const parts = [{ text: `sent ${token} to acme-corporation` }, { data: { [token]: [token] } }];
  const redactedParts = [
    { text: 'sent [secret] to acme-corporation' },
    { data: { '[secret]': ['[secret]'] } },
  ];
  let remote, agent;
  beforeEach(async () => {
    remote = await startRemoteAgent({ streaming: false });
    const headers = { Authorization: `Bearer ${token}`, 'X-Tenant': 'acme-corporation' };
    const credentials = { type: 'headers', headers };
    agent = await baton.registerRemoteAgent({ url: remote.url, credentials });
  });

  test('is redacted in an artifact', async () => {
    expect((await agent.sendMessage({ parts })).artifacts[0].parts).toEqual(redactedParts);
  });

  test('is redacted in a direct reply', async () => {
    const message = { messageId: '1', role: 'ROLE_AGENT', parts, metadata: { token } };
    interceptCalls(remote, ({ body }, response) =>
      response.json({ jsonrpc: '2.0', id: body.id, result: { message } }),
    );
    expect(await agent.callMethod('SendMessage', { message: buildMessage() })).toMatchObject({
      message: { parts: redactedParts, metadata: { token: '[secret]' } },
    });
  });
});

describe('stored credentials', () => {
  let remote, otherRemote, agent;
  beforeEach(async () => {
    [remote, otherRemote] = [await startRemoteAgent(), await startRemoteAgent()];
    const credentials = { type: 'bearer', token: 's3cret' };
    agent = await baton.registerRemoteAgent({ url: remote.url, credentials });
  });

  function redirectToOtherOrigin() {
    remote.middleware = ({ url }, response) =>
      response.redirect(307, new URL(url, otherRemote.url).href);
  }

  const getLeakedCredentials = () =>
    otherRemote.requests.flatMap(({ headers }) => headers.authorization ?? []);

  test('are kept by a PUT that omits them', async () => {
    await baton.callAdminApi('PUT', `agents/${agent.slug}`, await getAgentResource(agent));
    await agent.sendMessage();
    expect(remote.requests.at(-1).headers.authorization).toBe('Bearer s3cret');
  });

  test('do not follow the redirect of a call to another origin', async () => {
    redirectToOtherOrigin();
    expect(getState(await agent.sendMessage())).toBe('FAILED');
    expect(getLeakedCredentials()).toEqual([]);
  });

  test('do not follow a refreshed card to another origin', async () => {
    redirectToOtherOrigin();
    expect((await baton.callAdminApi('POST', `agents/${agent.slug}/refresh`)).body).toMatchObject({
      status: {
        health: 'unhealthy',
        lastError: expect.stringContaining('credentials do not follow'),
      },
      imported: { interface: { url: remote.url } },
    });
    expect(getLeakedCredentials()).toEqual([]);
  });

  test('are discarded by a PUT that changes the origin', async () => {
    await agent.sendMessage();
    await baton.registerRemoteAgent({ url: otherRemote.url }, {}, agent.slug);
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
    expect((await getAgentResource(agent)).status.hasCredentials).toBe(false);
    expect(getLeakedCredentials()).toEqual([]);
  });
});

describe('OAuth client credentials', () => {
  let oidcProvider, credentials, remote;
  beforeAll(async () => {
    oidcProvider = await new TestOidcProvider().start();
    credentials = {
      type: 'oauth2',
      tokenUrl: `${oidcProvider.issuer}/token`,
      clientId: 'billing-app',
      clientSecret: 'billing-secret',
      scope: 'remote',
    };
  });
  beforeEach(async () => {
    remote = await startRemoteAgent();
  });
  afterAll(() => oidcProvider.stop());

  /** Runs a task to completion. @returns The Authorization header of its last request. */
  async function captureAuthorization(agent) {
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
    return remote.requests.at(-1).headers.authorization;
  }

  test('reuse an access token for later calls', async () => {
    const agent = await baton.registerRemoteAgent({ url: remote.url, credentials });
    const authorization = await captureAuthorization(agent);
    expect(authorization).toMatch(/^Bearer eyJ/);
    expect(await captureAuthorization(agent)).toBe(authorization);
  });

  test('obtain a new access token after HTTP 401', async () => {
    const agent = await baton.registerRemoteAgent({ url: remote.url, credentials });
    const revokedAuthorization = await captureAuthorization(agent);
    interceptCalls(remote, ({ headers }, response, next) =>
      headers.authorization === revokedAuthorization ? response.sendStatus(401) : next(),
    );
    expect(await captureAuthorization(agent)).toMatch(/^Bearer eyJ/);
  });

  test('are rejected at registration if the client secret is wrong', async () => {
    await baton.registerRemoteAgent({ url: remote.url, credentials });
    const config = { url: remote.url, credentials: { ...credentials, clientSecret: 'wrong' } };
    await expect(baton.registerRemoteAgent(config)).rejects.toThrow('invalid_client');
  });
});
