import { runCli } from '../../support/cli.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

describe('after BATON_ADMIN_KEY is revoked', () => {
  beforeAll(async () => {
    const [admin] = (await baton.callAdminApi('GET', 'clients')).body.items;
    const [adminKey] = (await baton.callAdminApi('GET', `clients/${admin.id}/keys`)).body.items;
    await baton.createClient({ role: 'admin' });
    await baton.callAdminApi('DELETE', `clients/${admin.id}/keys/${adminKey.id}`);
    await baton.apiNode.stop();
    await baton.startNode();
  });

  test('a restart does not restore the key', async () => {
    expect((await baton.callAdminApi('GET', 'clients')).status).toBe(401);
  });

  describe('baton admin-key', () => {
    let result, auditResponse;
    beforeAll(async () => {
      result = await runCli(['admin-key'], { env: baton.env, cwd: baton.agentsDirectory });
      const path = 'audit?actor=host&action=key';
      auditResponse = await baton.callAdminApi('GET', path, undefined, result.stdout.trim());
    });

    test('prints a key that the admin API accepts', () => {
      expect(result.exitCode).toBe(0);
      expect(auditResponse.status).toBe(200);
    });

    test("adds an audit entry after that of the host's initial key", () => {
      expect(auditResponse.body.items).toHaveLength(2);
    });

    test('leaves the initial key out of the audit log', () => {
      expect(JSON.stringify(auditResponse.body)).not.toContain(ADMIN_KEY);
    });
  });
});

describe('after BATON_ADMIN_KEY is replaced, a node that starts with the earlier key', () => {
  const NEW_KEY = 'second-admin-key-for-tests';
  const getStatus = async (key) =>
    (await baton.callAdminApi('GET', 'clients', undefined, key)).status;

  beforeAll(async () => {
    for (const key of [NEW_KEY, ADMIN_KEY]) {
      await baton.apiNode.stop();
      await baton.startNode({ BATON_ADMIN_KEY: key });
    }
  });

  test('does not restore it', async () => {
    expect(await getStatus(ADMIN_KEY)).toBe(401);
  });

  test('keeps the new key', async () => {
    expect(await getStatus(NEW_KEY)).toBe(200);
  });

  test('logs a warning', () => {
    expect(baton.apiNode.output).toContain('BATON_ADMIN_KEY is ignored');
  });
});
