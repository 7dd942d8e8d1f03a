import { generateAgentCardSignature } from '@a2a-js/sdk';
import { exportJWK, generateKeyPair } from 'jose';
import { getState } from '../../support/a2a-client.js';
import { findFreePort } from '../../support/ports.js';
import { useRemoteAgentFactory } from '../../support/remote-agent-server.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { fetchAgentCard, getAgentResource } from './remote-helpers.js';

const baton = useTestCluster();
const startRemoteAgent = useRemoteAgentFactory();

describe('a dry run', () => {
  let card, imported;
  beforeAll(async () => {
    card = {
      name: 'Legacy',
      url: `http://127.0.0.1:${await findFreePort()}/`,
      capabilities: { streaming: 'False' },
      security: [{ key: [] }],
    };
    const definition = { kind: 'remote', config: { card } };
    ({ imported } = (await baton.callAdminApi('PUT', 'agents/dry?dryRun=true', definition)).body);
  });

  test('returns the parsed card', () => {
    expect(imported).toMatchObject({
      raw: card,
      streaming: false,
      interface: { binding: 'JSONRPC', protocolVersion: '0.3' },
    });
  });

  test("lists the parser's assumptions", () => {
    expect(imported.assumed).toContainEqual(expect.stringContaining('wants credentials'));
  });

  test('does not register the agent', async () => {
    expect((await baton.callAdminApi('GET', 'agents/dry')).status).toBe(404);
  });
});

describe('the published card', () => {
  let remote, agent;
  beforeEach(async () => {
    const card = { skills: [{ id: 'map', tags: ['geo'] }] };
    remote = await startRemoteAgent({ streaming: false, card });
    agent = await baton.registerRemoteAgent({ url: remote.url }, { description: 'Overridden' });
  });

  test("is the remote card with the definition's overrides", async () => {
    expect(await fetchAgentCard(agent)).toMatchObject({
      name: 'Test remote',
      description: 'Overridden',
      skills: [{ tags: ['geo'] }],
      capabilities: { streaming: true },
    });
  });

  test('does not contain the remote URL', async () => {
    expect(JSON.stringify(await fetchAgentCard(agent))).not.toContain(remote.url);
  });

  test('is fetched from the remote agent only at registration', async () => {
    await fetchAgentCard(agent);
    await agent.sendMessage();
    await agent.sendMessage();
    expect(remote.requests.filter(({ method }) => method === 'GET')).toHaveLength(1);
  });
});

describe.each([
  ['the legacy path agent.json', '/team/agent/.well-known/agent.json', '/team/agent/'],
  ['a URL with a query', '/cards/custom?v=1', '/cards/custom?v=1'],
  ['a custom JSON path', '/x/card.json', '/x/card.json'],
])('a protected card at %s', (_, cardPath, configuredPath) => {
  let url;
  beforeEach(async () => {
    const remote = await startRemoteAgent();
    remote.middleware = (request, response, next) => {
      if (request.headers.authorization !== 'Bearer s3cret') return response.sendStatus(401);
      if (request.method !== 'GET') return next();
      if (request.url !== cardPath) return response.sendStatus(404);
      response.send(`\ufeff${JSON.stringify(remote.card)}`);
    };
    url = new URL(configuredPath, remote.url).href;
  });

  test('is not imported without credentials', async () => {
    await expect(baton.registerRemoteAgent({ url })).rejects.toThrow('check config.credentials');
  });

  test('is imported with credentials', async () => {
    const credentials = { type: 'bearer', token: 's3cret' };
    const agent = await baton.registerRemoteAgent({ url, credentials });
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});

describe('a card with an unreachable endpoint', () => {
  let url;
  beforeEach(async () => {
    const card = { url: `http://localhost:${await findFreePort()}/` };
    ({ url } = await startRemoteAgent({ version: '0.3', card }));
  });

  test('is rejected with an error that names config.endpoint', async () => {
    await expect(baton.registerRemoteAgent({ url })).rejects.toThrow('Set config.endpoint');
  });

  test('is usable when config.endpoint overrides the endpoint', async () => {
    const agent = await baton.registerRemoteAgent({ url, endpoint: url });
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});

describe('card signatures', () => {
  let remote, url, unsignedCard, trustedKeys;
  beforeEach(async () => {
    const securitySchemes = { b: { httpAuthSecurityScheme: { scheme: 'Bearer' } } };
    remote = await startRemoteAgent({ card: { securitySchemes } });
    ({ url, card: unsignedCard } = remote);
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    trustedKeys = [await exportJWK(publicKey)];
    remote.middleware = (request, response, next) =>
      request.url === '/keys' ? response.json({ keys: trustedKeys }) : next();
    const header = { alg: 'ES256', typ: 'JOSE', kid: 'k', jku: new URL('/keys', url).href };
    remote.card = await generateAgentCardSignature(privateKey, header)(unsignedCard);
  });

  test('verifies a signature against trustedKeys', async () => {
    const agent = await baton.registerRemoteAgent({ url, trustedKeys });
    expect((await getAgentResource(agent)).imported).toMatchObject({
      signature: 'pinned',
      security: { required: true },
    });
  });

  test('verifies a signature against its jku without trustedKeys', async () => {
    const agent = await baton.registerRemoteAgent({ url });
    expect((await getAgentResource(agent)).imported.signature).toBe('verified');
  });

  test('does not copy the remote signatures to the published card', async () => {
    const agent = await baton.registerRemoteAgent({ url, trustedKeys });
    expect((await fetchAgentCard(agent)).signatures).not.toEqual(remote.card.signatures);
  });

  test('rejects a signature by a key that is not in trustedKeys', async () => {
    const otherKey = await exportJWK((await generateKeyPair('ES256')).publicKey);
    await expect(baton.registerRemoteAgent({ url, trustedKeys: [otherKey] })).rejects.toThrow(
      'config.trustedKeys',
    );
  });

  test('rejects an unsigned card when trustedKeys is set', async () => {
    await expect(baton.registerRemoteAgent({ card: unsignedCard, trustedKeys })).rejects.toThrow(
      'config.trustedKeys',
    );
  });

  test('rejects a card that was modified after signing', async () => {
    remote.card = { ...remote.card, name: 'Tampered' };
    await expect(baton.registerRemoteAgent({ url })).rejects.toThrow('signature is not valid');
  });
});
