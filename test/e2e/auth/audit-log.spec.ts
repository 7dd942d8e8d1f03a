import { sleep } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster();

const searchAuditLog = async (query) =>
  (await baton.callAdminApi('GET', `audit?${query}`)).body.items;

describe('the audit log', () => {
  let since, slug, client, entries;

  beforeAll(async () => {
    // Separates `since` from the entries that the server writes at startup.
    await sleep(2);
    since = new Date().toISOString();
    ({ slug } = await baton.registerModuleAgent('echo.mjs'));
    client = await baton.createClient({ name: '100% Needle' });
    const key = (await baton.callAdminApi('POST', `clients/${client.id}/keys`)).body;
    await baton.callAdminApi('POST', `agents/${slug}/disable`);
    await baton.callAdminApi('POST', `clients/${client.id}/keys/${key.id}/rotate`);
    await baton.callAdminApi('DELETE', `clients/${client.id}/keys/${key.id}`);
    await baton.callAdminApi('PUT', 'groups/staff', { role: 'admin' });
    await baton.callAdminApi('DELETE', `agents/${slug}`);
    // A no-op: the agent is already deleted.
    await baton.callAdminApi('DELETE', `agents/${slug}`);
    entries = await searchAuditLog(`since=${since}`);
  });

  test('has one entry for each request that changed something', () => {
    expect(entries.map(({ action }) => action).reverse()).toEqual([
      'agent.put',
      'client.create',
      'key.create',
      'agent.disable',
      'key.rotate',
      'key.revoke',
      'group.put',
      'agent.delete',
    ]);
  });

  test('contains no API key', () => {
    expect(JSON.stringify(entries)).not.toContain('baton_');
  });

  test('filters by target with an action prefix', async () => {
    expect(await searchAuditLog(`target=${slug}&action=agent`)).toHaveLength(3);
  });

  test('searches for literal text, ignoring case', async () => {
    expect(await searchAuditLog('q=0%25%20needle')).toMatchObject([{ target: client.id }]);
  });

  test('excludes entries after until', async () => {
    expect(await searchAuditLog(`until=${since}&action=group.put`)).toEqual([]);
  });
});

describe('a change whose audit entry cannot be written', () => {
  let response;
  beforeAll(async () => {
    await baton.runSql(
      "ALTER TABLE audit_log ADD CONSTRAINT broken CHECK (target <> 'unrecorded')",
    );
    const definition = { kind: 'module', config: { module: 'echo.mjs' } };
    response = await baton.callAdminApi('PUT', 'agents/unrecorded', definition);
  });

  test('is rolled back', async () => {
    expect((await baton.callAdminApi('GET', 'agents/unrecorded')).status).toBe(404);
  });

  test('returns 500 without the database error', () => {
    expect(response.status).toBe(500);
    expect(response.body.detail).not.toMatch(/audit_log|broken/);
  });

  test('returns a reference to the log entry', async () => {
    const [, reference] = /reference ([\w-]+)/.exec(response.body.detail);
    await waitUntil(() => baton.apiNode.output.includes(reference), 5000).catch(() => {});
    expect(baton.apiNode.output).toContain(reference);
  });
});
