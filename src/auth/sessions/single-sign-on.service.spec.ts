import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Settings } from '../../infrastructure/config/settings.js';
import type { EncryptionService } from '../../infrastructure/crypto/encryption.service.js';
import { IdentityProviderService } from '../oidc/identity-provider.service.js';
import { SingleSignOnService } from './single-sign-on.service.js';

describe('SingleSignOnService', () => {
  let metadata: object;
  let issuer: string;
  const server = createServer((_request, response) => response.end(JSON.stringify(metadata)));

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}/realm`;
  });

  afterAll(() => {
    server.close();
    server.closeAllConnections();
  });

  test.each([
    ['the setting', '/', ''],
    ['the metadata', '', '/'],
  ])('accepts a trailing slash only in %s', async (_, settingSuffix, metadataSuffix) => {
    metadata = {
      issuer: issuer + metadataSuffix,
      jwks_uri: `${issuer}/jwks`,
      authorization_endpoint: `${issuer}/authorize`,
    };
    const env = { BATON_OIDC_ISSUER: issuer + settingSuffix, BATON_OIDC_CLIENT_ID: 'console' };
    const settings = { env, publicUrl: 'http://127.0.0.1' } as Settings;
    const encryption = { encrypt: () => '' } as unknown as EncryptionService;
    const identityProvider = new IdentityProviderService(settings);
    const singleSignOn = new SingleSignOnService(settings, encryption, identityProvider);

    expect((await singleSignOn.startAuthorization()).url).toContain(`${issuer}/authorize?`);
  });
});
