import { useMcpClientFactory } from '../../support/mcp-servers.js';
import { TestOidcProvider } from '../../support/oidc-provider.js';
import { TestCluster } from '../../support/test-cluster.js';
import { callTool, postMcpRequest } from './mcp-helpers.js';

const baton = new TestCluster();
const connectMcpClient = useMcpClientFactory();

let oidcProvider;
beforeAll(async () => {
  oidcProvider = await new TestOidcProvider().start();
  await baton.initialize(oidcProvider.env);
  await baton.startNode();
  await baton.registerModuleAgent('echo.mjs', {}, 'echo');
});
afterAll(async () => {
  await baton.destroy();
  await oidcProvider.stop();
});

describe('the MCP endpoint with an OIDC provider', () => {
  test('links its protected resource metadata from WWW-Authenticate', async () => {
    const { headers } = await postMcpRequest(baton, { method: 'tools/list' });
    const [, metadataUrl] = /resource_metadata="(.+?)"/.exec(headers.get('www-authenticate'));
    expect(await (await fetch(metadataUrl)).json()).toMatchObject({
      resource: `${baton.url}/mcp`,
      authorization_servers: [oidcProvider.env.BATON_OIDC_ISSUER],
    });
  });

  test("accepts an access token with the agent's scope", async () => {
    const client = await connectMcpClient(baton, await oidcProvider.requestToken('agent:echo'));
    expect((await callTool(client, 'echo', { input: 'Hi' })).content[0].text).toContain('Hi');
  });
});
