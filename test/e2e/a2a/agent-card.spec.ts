import { verifyAgentCardSignature } from '@a2a-js/sdk';
import { jest } from '@jest/globals';
import { base64url, createRemoteJWKSet, flattenedVerify, importJWK } from 'jose';
import { stringify } from 'safe-stable-stringify';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster({ BATON_DEFAULT_AGENT: 'default-agent' });
let agent;

beforeAll(async () => {
  // The SDK's verifier logs each signature that it rejects.
  jest.spyOn(console, 'debug').mockImplementation(() => {});
  agent = await baton.registerModuleAgent('echo.mjs', {
    name: 'Écho \u{1f600}',
    skills: [{ id: 'staff', authenticatedOnly: true }],
  });
});

const fetchCard = (caller, headers) => caller.fetchPath('.well-known/agent-card.json', { headers });
const getCard = async (caller, headers) => (await fetchCard(caller, headers)).json();
const verifyCard = verifyAgentCardSignature(async (kid, jku) => {
  const { keys } = await (await fetch(jku)).json();
  return importJWK(keys.find((key) => key.kid === kid));
});

describe.each(['agent-card.json', 'agent.json'])('GET .well-known/%s', (fileName) => {
  const fetchVersion = (version) =>
    agent.fetchPath(`.well-known/${fileName}`, { headers: { 'A2A-Version': version } });

  test('varies by A2A-Version', async () => {
    expect((await fetchVersion('1.0')).headers.get('vary')).toBe('A2A-Version');
  });

  test('returns the 1.0 card when A2A-Version is 1.0', async () => {
    expect(await (await fetchVersion('1.0')).json()).not.toHaveProperty('url');
  });

  test('returns the 0.3 card when A2A-Version is absent', async () => {
    expect(await (await fetchVersion(undefined)).json()).toMatchObject({
      url: agent.url,
      protocolVersion: '0.3',
      capabilities: { stateTransitionHistory: true },
      securitySchemes: { apiKey: { type: 'apiKey', in: 'header' } },
      security: [{ apiKey: [] }, { bearer: [] }],
      additionalInterfaces: [{ transport: 'HTTP+JSON' }],
    });
  });
});

describe('card discovery', () => {
  test('returns the 1.0 card without A2A-Version when the agent does not support 0.3', async () => {
    const v1Agent = await baton.registerModuleAgent('echo.mjs', { protocolVersions: ['1.0'] });
    const response = await fetchCard(v1Agent, { 'A2A-Version': undefined });
    expect(await response.text()).not.toContain('"0.3"');
  });

  test('serves the card of BATON_DEFAULT_AGENT at the root once it is registered', async () => {
    const fetchRootCard = () => fetch(`${baton.url}/.well-known/agent-card.json`);
    expect((await fetchRootCard()).status).toBe(404);
    await baton.registerModuleAgent('echo.mjs', {}, 'default-agent');
    expect((await (await fetchRootCard()).json()).name).toBe('default-agent');
  });

  test("returns 404 with a hint when the agent's URL lacks its trailing slash", async () => {
    const response = await fetch(`${baton.url}/a2a/.well-known/agent-card.json`);
    expect(response.status).toBe(404);
    expect((await response.json()).detail).toContain('last slash');
  });
});

describe('the extended card of a public agent', () => {
  let publicAgent;
  beforeAll(async () => {
    const skills = [{ id: 'payroll', authenticatedOnly: true }];
    publicAgent = await baton.registerModuleAgent('echo.mjs', { access: 'public', skills });
  });

  test('lists the authenticatedOnly skills', async () => {
    expect((await publicAgent.callMethod('GetExtendedAgentCard')).skills[0].id).toBe('payroll');
  });

  test('does not leak its skills into the public card', async () => {
    expect(await (await fetchCard(publicAgent.withKey(undefined))).text()).not.toContain('payroll');
  });

  test('returns 401 to an anonymous caller', async () => {
    await expect(
      publicAgent.withKey(undefined).callMethod('GetExtendedAgentCard'),
    ).rejects.toMatchObject({ status: 401 });
  });
});

describe('the 1.0 card signature', () => {
  test("passes the SDK's verifier", async () => {
    await verifyCard(await getCard(agent));
  });

  test("passes the SDK's verifier on the extended card", async () => {
    await verifyCard(await agent.callMethod('GetExtendedAgentCard'));
  });

  test('fails verification when the card is modified', async () => {
    const modifiedCard = { ...(await getCard(agent)), securitySchemes: {} };
    await expect(verifyCard(modifiedCard)).rejects.toThrow('No valid signatures');
  });

  test('is omitted when signCard is false', async () => {
    const unsignedAgent = await baton.registerModuleAgent('echo.mjs', { signCard: false });
    expect(await getCard(unsignedAgent)).not.toHaveProperty('signatures');
  });
});

describe('the 0.3 card signature', () => {
  async function verifyLegacyCard(overrides) {
    const { signatures, ...card } = await getCard(agent, { 'A2A-Version': '0.3' });
    const jwks = createRemoteJWKSet(new URL(`${baton.url}/.well-known/jwks.json`));
    const payload = base64url.encode(stringify({ ...card, ...overrides }));
    return flattenedVerify({ ...signatures[0], payload }, jwks);
  }

  test('is a valid ES256 signature of the 0.3 fields', async () => {
    expect((await verifyLegacyCard()).protectedHeader.alg).toBe('ES256');
  });

  test('fails verification when the url is modified', async () => {
    await expect(verifyLegacyCard({ url: 'https://elsewhere.example' })).rejects.toThrow(
      'verification failed',
    );
  });
});

describe('signing keys', () => {
  let oldCard, oldEtag, oldKeyId;
  const rotateKey = () => baton.callAdminApi('POST', 'signing-keys');
  const deleteOldKey = () => baton.callAdminApi('DELETE', `signing-keys/${oldKeyId}`);

  beforeEach(async () => {
    const response = await fetchCard(agent);
    oldEtag = response.headers.get('etag');
    oldCard = await response.json();
    oldKeyId = JSON.parse(Buffer.from(oldCard.signatures[0].protected, 'base64url')).kid;
  });

  test('lists the current key', async () => {
    const { items } = (await baton.callAdminApi('GET', 'signing-keys')).body;
    expect(items.map(({ id }) => id)).toContain(oldKeyId);
  });

  test('returns 409 when deleting the current key', async () => {
    expect((await deleteOldKey()).status).toBe(409);
  });

  test('keeps an earlier card verifiable after a rotation', async () => {
    await rotateKey();
    await verifyCard(oldCard);
  });

  test('invalidates an earlier card when its key is deleted', async () => {
    await rotateKey();
    await deleteOldKey();
    await expect(verifyCard(oldCard)).rejects.toThrow('No valid signatures');
  });

  test('returns a newly signed card to a request with the earlier ETag', async () => {
    await rotateKey();
    await deleteOldKey();
    await verifyCard(await getCard(agent, { 'If-None-Match': oldEtag }));
  });

  test('omits the private key from the JWKS', async () => {
    const { keys } = await (await fetch(`${baton.url}/.well-known/jwks.json`)).json();
    expect(keys[0]).not.toHaveProperty('d');
  });

  test('does not store the private key in plaintext', async () => {
    const rows = await baton.runSql('SELECT * FROM signing_keys');
    expect(JSON.stringify(rows)).not.toContain('\\"d\\"');
  });
});
