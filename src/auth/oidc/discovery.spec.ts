import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fetchProviderMetadata } from './discovery.js';

const TIMEOUT_MS = 10_000;

describe('fetchProviderMetadata', () => {
  let handleRequest: RequestListener;
  let issuer: string;
  const server = createServer((request, response) => handleRequest(request, response));
  const buildMetadata = (issuerId: string) => ({ issuer: issuerId, jwks_uri: `${issuer}/jwks` });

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
    const expected = buildMetadata(issuer + metadataSuffix);
    handleRequest = (_request, response) => response.end(JSON.stringify(expected));
    expect(await fetchProviderMetadata(issuer + settingSuffix, TIMEOUT_MS)).toEqual(expected);
  });

  test('follows a redirect', async () => {
    handleRequest = (request, response) => {
      if (request.url === '/moved') response.end(JSON.stringify(buildMetadata(issuer)));
      else response.writeHead(302, { Location: '/moved' }).end();
    };
    expect(await fetchProviderMetadata(issuer, TIMEOUT_MS)).toEqual(buildMetadata(issuer));
  });

  test('rejects the metadata of another issuer', async () => {
    handleRequest = (_request, response) =>
      response.end(JSON.stringify(buildMetadata(`${issuer}-2`)));
    await expect(fetchProviderMetadata(issuer, TIMEOUT_MS)).rejects.toThrow(
      'does not match BATON_OIDC_ISSUER',
    );
  });

  test('names the status of an error response', async () => {
    handleRequest = (_request, response) => response.writeHead(503).end();
    await expect(fetchProviderMetadata(issuer, TIMEOUT_MS)).rejects.toMatchObject({
      cause: { message: expect.stringContaining('returned HTTP 503') },
    });
  });

  test('times out if the provider does not respond', async () => {
    handleRequest = () => {};
    await expect(fetchProviderMetadata(issuer, 50)).rejects.toMatchObject({
      cause: { name: 'TimeoutError' },
    });
  });
});
