import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

export const OIDC_AUDIENCE = 'https://baton.example';
export const OIDC_CLIENT = { client_id: 'billing-app', client_secret: 'billing-secret' };

/** A real OpenID Connect provider on loopback. It grants `OIDC_CLIENT` any scope requested. */
export class TestOidcProvider {
  /** Private JWKs, newest first. */
  signingKeys = [];
  /** Claims added to every token that it issues. */
  extraClaims = {};
  /** Further client registrations. They take effect at the next `rotateSigningKey`. */
  extraClients = [];
  server = createServer((request, response) => this.handleRequest(request, response));

  /** Listens, on the same port after a restart. Sets `env` to the settings that make Baton trust it. */
  async start() {
    await once(this.server.listen(this.port ?? 0, '127.0.0.1'), 'listening');
    this.port = this.server.address().port;
    this.issuer = `http://127.0.0.1:${this.port}`;
    this.env = { BATON_OIDC_ISSUER: this.issuer, BATON_OIDC_AUDIENCE: OIDC_AUDIENCE };
    if (this.signingKeys.length === 0) await this.rotateSigningKey();
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** Signs subsequent tokens with a new key. Earlier keys remain in the JWKS. */
  async rotateSigningKey() {
    const { privateKey } = await generateKeyPair('RS256', { extractable: true });
    this.signingKeys.unshift({ ...(await exportJWK(privateKey)), kid: randomUUID(), alg: 'RS256' });
    const provider = new Provider(this.issuer, {
      jwks: { keys: this.signingKeys.map((key) => ({ ...key })) },
      clients: [
        {
          ...OIDC_CLIENT,
          grant_types: ['client_credentials'],
          redirect_uris: [],
          response_types: [],
        },
        ...this.extraClients,
      ],
      claims: { openid: ['sub'], profile: ['name', 'groups'] },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...this.extraClaims }) }),
      ttl: { ClientCredentials: 3600 },
      extraTokenClaims: () => this.extraClaims,
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        resourceIndicators: {
          defaultResource: (_, client) =>
            client.clientId === OIDC_CLIENT.client_id ? OIDC_AUDIENCE : undefined,
          getResourceServerInfo: ({ oidc }) => ({
            scope: oidc.params.scope ?? '',
            accessTokenFormat: 'jwt',
          }),
        },
      },
    });
    const handleProviderRequest = provider.callback();
    this.handleRequest = (request, response) =>
      request.url.startsWith('/interaction/')
        ? approveInteraction(provider, request, response)
        : handleProviderRequest(request, response);
  }

  /** Obtains an access token for `OIDC_CLIENT` with the client credentials grant. */
  async requestToken(scope, tokenUrl = `${this.issuer}/token`) {
    const response = await fetch(tokenUrl, {
      method: 'POST',
      headers: {
        Authorization: `Basic ${btoa(`${OIDC_CLIENT.client_id}:${OIDC_CLIENT.client_secret}`)}`,
      },
      body: new URLSearchParams({ grant_type: 'client_credentials', scope }),
    });
    return (await response.json()).access_token;
  }

  /** Signs a JWT directly. `claims` override valid defaults; `key` defaults to the current key. */
  signToken(claims, key = { ...this.signingKeys[0] }, alg = 'RS256') {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const payload = {
      iss: this.issuer,
      aud: OIDC_AUDIENCE,
      sub: 'test-user',
      scope: 'agent:*',
      exp,
      ...claims,
    };
    return new SignJWT(payload).setProtectedHeader({ alg, kid: this.signingKeys[0].kid }).sign(key);
  }
}

/** Replaces the login and consent pages: authenticates any request as `test-user`. */
async function approveInteraction(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: 'test-user', clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: 'test-user' }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}
