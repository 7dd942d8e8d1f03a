import { TestOidcProvider } from '../../support/oidc-provider.js';
import { MOCK_ORIGIN } from './mock-services.js';

const CALLBACK_PATH = '/admin/session/callback';

export const OIDC_CLIENT_ENV = {
  BATON_OIDC_CLIENT_ID: 'console',
  BATON_OIDC_CLIENT_SECRET: 'console-secret',
};

/** Starts an identity provider whose user is in the group `on-call`. */
export function startIdentityProvider() {
  const provider = new TestOidcProvider();
  provider.extraClaims = { name: 'Ada', groups: ['on-call'] };
  provider.extraClients.push({
    client_id: OIDC_CLIENT_ENV.BATON_OIDC_CLIENT_ID,
    client_secret: OIDC_CLIENT_ENV.BATON_OIDC_CLIENT_SECRET,
    redirect_uris: [MOCK_ORIGIN + CALLBACK_PATH],
  });
  return provider.start();
}

/** The `name=value` pairs of the cookies that `response` sets, without those that it clears. */
export function getCookies(response) {
  return response.headers
    .getSetCookie()
    .map((header) => header.split(';')[0])
    .filter((cookie) => !cookie.endsWith('='));
}

/** Starts a single sign-on. Resolves to the state that a browser holds at the identity provider. */
export async function beginSignIn(nodeUrl) {
  const response = await fetch(`${nodeUrl}/admin/session/sso`, { redirect: 'manual' });
  return { authorizationUrl: response.headers.get('location'), cookie: getCookies(response)[0] };
}

/** Completes the result of `beginSignIn`. Resolves to the session cookie, or undefined if rejected. */
export async function completeSignIn(nodeUrl, { authorizationUrl, cookie }) {
  const providerCookies = [];
  let url = new URL(authorizationUrl);
  while (url.pathname !== CALLBACK_PATH) {
    const headers = { cookie: providerCookies.join('; ') };
    const response = await fetch(url, { redirect: 'manual', headers });
    const location = response.headers.get('location');
    if (!location) throw new Error(`Expected a redirect from ${url}, got ${response.status}`);
    providerCookies.unshift(...getCookies(response));
    url = new URL(location, url);
  }
  const callbackUrl = nodeUrl + CALLBACK_PATH + url.search;
  return getCookies(await fetch(callbackUrl, { redirect: 'manual', headers: { cookie } }))[0];
}

/** Resolves to the `{ name, role }` of the session with that cookie, or undefined. */
export async function getSessionUser(nodeUrl, cookie) {
  const headers = { cookie, 'x-baton-console': '1' };
  return (await (await fetch(`${nodeUrl}/admin/session`, { headers })).json()).user;
}
