import { signIn, useBrowser } from '../../support/browser.js';
import { TestOidcProvider } from '../../support/oidc-provider.js';
import { findFreePort } from '../../support/ports.js';
import { TestCluster } from '../../support/test-cluster.js';
import { clickButton, clickLink, waitForHeading } from './page-actions.js';

const baton = new TestCluster();
const provider = new TestOidcProvider();
const openPage = useBrowser();

beforeAll(async () => {
  const port = await findFreePort();
  provider.extraClients.push({
    client_id: 'console',
    client_secret: 's',
    redirect_uris: [`http://127.0.0.1:${port}/admin/session/callback`],
  });
  await provider.start();
  await baton.initialize({
    ...provider.env,
    BATON_OIDC_CLIENT_ID: 'console',
    BATON_OIDC_CLIENT_SECRET: 's',
  });
  await baton.startNode({ PORT: String(port) });
  await baton.registerModuleAgent('echo.mjs', {}, 'echo');
});
afterAll(() => baton.destroy().then(() => provider.stop()));

/** Opens the task list as a new operator. @returns The page, the client and the session cookie. */
async function signInAsOperator() {
  const operator = await baton.createClient({ role: 'operator' });
  const page = await openPage(`${baton.url}/console/tasks`, operator.key);
  await waitForHeading(page, 'Tasks');
  const [cookie] = await page.context().cookies();
  return { page, operator, cookie };
}

async function getStatusWithCookie({ name, value }, method, path, headers) {
  const response = await fetch(baton.url + path, {
    method,
    headers: { cookie: `${name}=${value}`, ...headers },
  });
  return response.status;
}

const getTaskListStatus = (cookie) =>
  getStatusWithCookie(cookie, 'GET', '/admin/v1/tasks', { 'X-Baton-Console': '1' });

describe('sign-in with an API key', () => {
  test('requires at least the operator role', async () => {
    const page = await openPage(`${baton.url}/console/tasks`, (await baton.createClient()).key);
    expect(await page.getByRole('alert').textContent()).toMatch(/requires the role operator/);
    await signIn(page, (await baton.createClient({ role: 'operator' })).key);
    await waitForHeading(page, 'Tasks');
  });

  test('invalidates the session on sign-out', async () => {
    const { page, cookie } = await signInAsOperator();
    expect(await getTaskListStatus(cookie)).toBe(200);
    await clickButton(page, 'Sign out');
    await waitForHeading(page, 'Sign in');
    expect(await getTaskListStatus(cookie)).toBe(401);
  });

  test("returns to the sign-in page when the key's client is deleted", async () => {
    const { page, operator } = await signInAsOperator();
    // Signing in again opens the overview, which polls the server.
    await clickButton(page, 'Sign out');
    await waitForHeading(page, 'Sign in');
    await signIn(page, operator.key);
    await waitForHeading(page, 'Overview');
    await baton.callAdminApi('DELETE', `clients/${operator.id}`);
    await waitForHeading(page, 'Sign in');
  });
});

describe("an operator's session", () => {
  let cookie, clientsLinkCount, scriptVisibleStorage;
  beforeAll(async () => {
    const session = await signInAsOperator();
    cookie = session.cookie;
    clientsLinkCount = await session.page.getByRole('link', { name: 'Clients' }).count();
    scriptVisibleStorage = await session.page.evaluate(
      'document.cookie + JSON.stringify([localStorage, sessionStorage])',
    );
  });

  test('has no link to the Clients page', () => {
    expect(clientsLinkCount).toBe(0);
  });

  test('uses an HttpOnly, SameSite=Lax cookie', () => {
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Lax' });
  });

  test('exposes no credential to scripts', () => {
    expect(scriptVisibleStorage).not.toMatch(/baton_/);
  });

  test.each(['/admin/v1/tasks/x/cancel', '/a2a/echo/'])(
    'returns 401 for POST %s without X-Baton-Console',
    async (path) => {
      expect(await getStatusWithCookie(cookie, 'POST', path)).toBe(401);
    },
  );
});

describe('sign-in with OpenID Connect', () => {
  test("succeeds only once one of the user's groups has a role", async () => {
    provider.extraClaims = { name: 'On call', groups: ['sre'] };
    const page = await openPage(baton.url);
    await clickLink(page, 'Continue with your organisation');
    expect(await page.getByRole('alert').textContent()).toMatch(/None of your groups/);
    await baton.putResource('groups/sre', { role: 'operator' });
    await clickLink(page, 'Continue with your organisation');
    await page.getByRole('navigation').getByText('On call').waitFor();
  });

  test('rejects a callback with an unknown state', async () => {
    const page = await openPage(`${baton.url}/admin/session/callback?code=x&state=x`);
    expect(await page.getByRole('alert').textContent()).toMatch(/failed/);
  });
});
