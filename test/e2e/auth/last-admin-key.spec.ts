import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const HOUR_MS = 3_600_000;
const LAST_ADMIN = { status: 409, body: { type: 'urn:baton:error:last-admin' } };

const baton = useTestCluster();

const getExpiry = (hourCount) => new Date(Date.now() + hourCount * HOUR_MS).toISOString();

let key = ADMIN_KEY;
let admin, keyPath;
const callApi = (method, path, body) => baton.callAdminApi(method, path, body, key);

const createAdmin = async () =>
  (await callApi('POST', 'clients', { name: 'admin', role: 'admin', agents: [] })).body;

const setExpiry = (clientId, hourCount) =>
  baton.runSql('UPDATE api_keys SET expires_at = $2 WHERE client_id = $1', [
    clientId,
    getExpiry(hourCount),
  ]);

// Each test starts with one admin, which has one key.
beforeEach(async () => {
  admin = await createAdmin();
  key = admin.key;
  keyPath = `clients/${admin.id}/keys/${admin.keyId}`;
  await baton.runSql('DELETE FROM clients WHERE id <> $1', [admin.id]);
});

describe('the last admin key', () => {
  test('cannot be revoked', async () => {
    expect(await callApi('DELETE', keyPath)).toMatchObject(LAST_ADMIN);
    expect((await callApi('GET', 'clients')).status).toBe(200);
  });

  test('cannot be rotated to a key that is about to expire', async () => {
    const response = await callApi('POST', `${keyPath}/rotate`, { expiresAt: getExpiry(1) });
    expect(response).toMatchObject(LAST_ADMIN);
  });

  test('can be rotated to a key that expires in two days', async () => {
    const response = await callApi('POST', `${keyPath}/rotate`, { expiresAt: getExpiry(48) });
    expect(response.status).toBe(201);
  });

  test('can be rotated to any later expiry if it is about to expire', async () => {
    await setExpiry(admin.id, 1);
    const response = await callApi('POST', `${keyPath}/rotate`, { expiresAt: getExpiry(2) });
    expect(response.status).toBe(201);
  });
});

describe.each([
  ['has no key', (id) => baton.runSql('DELETE FROM api_keys WHERE client_id = $1', [id])],
  ['has an expired key', (id) => setExpiry(id, -1)],
  ['has a key that is about to expire', (id) => setExpiry(id, 1)],
])('if the only other admin %s, an admin cannot', (_, restrictKeys) => {
  beforeEach(async () => restrictKeys((await createAdmin()).id));

  test('revoke its key', async () => {
    expect(await callApi('DELETE', keyPath)).toMatchObject(LAST_ADMIN);
  });

  test('be deleted', async () => {
    expect(await callApi('DELETE', `clients/${admin.id}`)).toMatchObject(LAST_ADMIN);
  });

  test('be demoted', async () => {
    const details = { name: 'admin', role: 'operator', agents: [] };
    expect(await callApi('PUT', `clients/${admin.id}`, details)).toMatchObject(LAST_ADMIN);
  });
});

test('of two admins that revoke their keys concurrently, one is refused', async () => {
  const admins = [admin, await createAdmin()];
  const responses = await Promise.all(
    admins.map((client) =>
      baton.callAdminApi(
        'DELETE',
        `clients/${client.id}/keys/${client.keyId}`,
        undefined,
        client.key,
      ),
    ),
  );
  const statuses = responses.map(({ status }) => status);
  key = admins[statuses.indexOf(409)]?.key;
  expect(statuses.toSorted()).toEqual([204, 409]);
});
