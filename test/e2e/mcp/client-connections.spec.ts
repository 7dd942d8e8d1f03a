import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildMessage, getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { EXACT_JSON_CASES, parseVerbatim } from '../../support/exact-json.js';
import { REFERENCE_MCP_SERVER_PATH, useMcpServerFactory } from '../../support/mcp-servers.js';
import { createToolCallScript, useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { OIDC_CLIENT, TestOidcProvider } from '../../support/oidc-provider.js';
import { findFreePort } from '../../support/ports.js';
import { useTestCluster, useTestClusterFactory } from '../../support/test-cluster.js';
import {
  startVerbatimMcpServer,
  VERBATIM_MCP_SERVER_PATH,
} from '../../support/verbatim-mcp-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { parseToolResults, useMcpAgentFactory } from './mcp-helpers.js';

/** Writes a file for BATON_MCP_FILE. @returns Its path. */
function writeMcpFile(content) {
  const path = join(mkdtempSync(join(process.env.TEST_DIRECTORY, 'mcp-')), 'mcp.json');
  writeFileSync(path, content);
  return path;
}

const mcpServers = {
  everything: { command: process.execPath, args: [REFERENCE_MCP_SERVER_PATH, 'stdio'] },
  'verbatim-stdio': { command: process.execPath, args: [VERBATIM_MCP_SERVER_PATH] },
};
// The file has a byte order mark, tabs and CRLF line endings, as a Windows editor might save it.
const mcpFileContent = `\uFEFF${JSON.stringify({ mcpServers }, null, '\t').replaceAll('\n', '\r\n')}`;

const baton = useTestCluster({ BATON_MCP_FILE: writeMcpFile(mcpFileContent) });
const llmProvider = useMockLlmProvider();
const registerMcpAgent = useMcpAgentFactory(baton, llmProvider);
const startMcpServer = useMcpServerFactory();
const createCluster = useTestClusterFactory();

describe('the reference server over stdio', () => {
  describe('from an LLM agent', () => {
    const cases = [
      ['a text result', ['get-sum', { a: 2, b: 3 }], /2 and 3 is 5/],
      ['an image result', ['get-tiny-image'], /A file follows/],
      [
        'a structured result',
        ['get-structured-content', { location: 'Chicago' }],
        /^\{"temperature":\d+[^{]*$/,
      ],
      ['a resource', ['read_resource', { uri: 'demo://resource/dynamic/text/1' }], /Resource 1/],
      ['a prompt', ['get_prompt', { name: 'args-prompt', arguments: { city: 'Oslo' } }], /Oslo/],
      ['a validation error', ['get-sum', { a: 'two' }], /validation error/i],
    ].map(([title, call, expectedResult], index) => ({ title, call, expectedResult, index }));
    let toolResults, requests;
    beforeAll(async () => {
      const script = createToolCallScript(...cases.map(({ call }) => call));
      const scripted = await registerMcpAgent(script, ['everything']);
      requests = scripted.requests;
      toolResults = parseToolResults(await scripted.agent.sendMessage());
      expect(toolResults).toHaveLength(cases.length);
    });

    test.each(cases)('returns $title', ({ index, expectedResult }) => {
      expect(toolResults[index]).toMatch(expectedResult);
    });

    test('passes an image to the model as a data URL', () => {
      const { url } = requests[1].body.messages.at(-1).content[1].image_url;
      expect(url).toMatch(/^data:image\/png;base64,/);
    });
  });

  describe('from a module agent', () => {
    let task;
    beforeAll(async () => {
      const script = ({ userTexts }) => `You said: ${userTexts}`;
      const { slug } = await baton.registerModel(llmProvider, script);
      const agent = await baton.registerInlineAgent(async (turn) => {
        const { parts } = await turn.mcp('everything').callTool('get-sum', { a: 1, b: 1 });
        return (await turn.generate({ model: turn.input.text, input: parts })).text;
      });
      task = await agent.sendMessage(slug);
    });

    test('returns parts that turn.generate accepts', () => {
      expect(getArtifactTexts(task)).toEqual(['You said: The sum of 1 and 1 is 2.']);
    });

    test('records the usage of turn.generate', async () => {
      const { usage } = (await baton.callAdminApi('GET', `tasks/${task.id}`)).body;
      expect(usage.own.inputTokens).toBe(100);
    });
  });
});

describe('the reference server over Streamable HTTP', () => {
  // The reference server listens on every interface unless `listen` is patched.
  const loopbackPatch = `import net from 'node:net'; const { listen } = net.Server.prototype;
    net.Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done); };`;
  const args = [
    '--import',
    `data:text/javascript,${encodeURIComponent(loopbackPatch)}`,
    REFERENCE_MCP_SERVER_PATH,
    'streamableHttp',
  ];

  test('is reconnected after it restarts', async () => {
    const port = await findFreePort();
    await baton.putResource('mcp-servers/remote', { url: `http://127.0.0.1:${port}/mcp` });
    const script = createToolCallScript(['remote__echo', { message: 'hi' }]);
    const { agent } = await registerMcpAgent(script, ['remote']);
    for (let startCount = 0; startCount < 2; startCount++) {
      const child = spawn(process.execPath, args, { env: { PORT: port }, stdio: 'ignore' });
      const exited = once(child, 'exit');
      try {
        await waitUntil(() => fetch(`http://127.0.0.1:${port}/`).catch(() => false));
        expect(parseToolResults(await agent.sendMessage())).toEqual(['Echo: hi']);
      } finally {
        child.kill('SIGKILL');
        await exited;
      }
    }
  });
});

describe('exact values', () => {
  let httpServer, agent;
  beforeAll(async () => {
    httpServer = await startVerbatimMcpServer();
    for (const format of ['json', 'sse']) {
      const url = `http://127.0.0.1:${httpServer.address().port}/${format}`;
      await baton.putResource(`mcp-servers/verbatim-${format}`, { url });
    }
    agent = await baton.registerInlineAgent(async (turn) => {
      const server = turn.mcp(turn.input.text);
      const [input] = turn.input.data;
      return input ? (await server.callTool('echo', input)).parts : { data: await server.tools() };
    });
  });
  afterAll(() => httpServer.close().closeAllConnections());

  /** @returns The text of the response. */
  async function sendParts(...parts) {
    const params = { message: buildMessage({ parts }), configuration: { historyLength: 0 } };
    return (await agent.sendRpcRequest('SendMessage', params)).text();
  }

  describe.each(['verbatim-json', 'verbatim-sse', 'verbatim-stdio'])('of the server %s', (slug) => {
    test.each(EXACT_JSON_CASES)(
      'keep %s in the arguments and in one result part',
      async (_, json) => {
        expect(await sendParts({ text: slug }, { data: parseVerbatim(json) })).toContain(
          `"parts":[{"data":${json}}]`,
        );
      },
    );

    test("keep an integer beyond 2^53 in a tool's schema", async () => {
      expect(await sendParts({ text: slug })).toContain('"maximum":9223372036854775807');
    });
  });
});

describe('server configuration', () => {
  test('rejects a command in the admin API', async () => {
    expect((await baton.callAdminApi('PUT', 'mcp-servers/x', { command: 'sh' })).status).toBe(400);
  });

  test('rejects a PUT to a server that BATON_MCP_FILE defines', async () => {
    const { url } = await startMcpServer(baton, {});
    expect((await baton.callAdminApi('PUT', 'mcp-servers/everything', { url })).status).toBe(409);
  });

  test('reports an error in BATON_MCP_FILE with its line number at startup', async () => {
    const cluster = await createCluster({
      BATON_MCP_FILE: writeMcpFile('mcpServers:\n  a:\n    command: a\n    arg: []\n'),
    });
    await expect(cluster.startNode()).rejects.toThrow(
      /BATON_MCP_FILE: .*mcp.json:4: mcpServers.a: Unrecognized key: "arg"/,
    );
  });
});

describe('configured headers', () => {
  const script = createToolCallScript(['__a']);

  async function registerProtectedServer() {
    const headers = { 'X-Token': 'right-token' };
    const server = await startMcpServer(baton, { a: { run: () => 'ok' } }, { headers });
    server.isAuthorized = (requestHeaders) => requestHeaders['x-token'] === 'right-token';
    const { agent } = await registerMcpAgent(script, [server.slug], { attempts: 1 });
    return { server, agent };
  }

  test('are sent to the server', async () => {
    const { agent } = await registerProtectedServer();
    expect(parseToolResults(await agent.sendMessage())).toEqual(['ok']);
  });

  test('are redacted from the error when the server rejects their new value', async () => {
    const { server, agent } = await registerProtectedServer();
    await agent.sendMessage();
    const headers = { 'X-Token': 'wrong-token' };
    await baton.putResource(`mcp-servers/${server.slug}`, { url: server.url, headers });
    const errorText = getStatusText(await agent.sendMessage());
    expect(errorText).toMatch(/could not be reached.*401/);
    expect(errorText + baton.apiNode.output).not.toContain('wrong-token');
  });

  test('are redacted from a tool result only if they are secrets', async () => {
    const headers = { 'X-Api-Version': '1', Authorization: 'Bearer a-long-secret-token' };
    const run = () => ({
      content: [{ type: 'text', text: '1,100' }],
      structuredContent: { sent: 'a-long-secret-token' },
    });
    const server = await startMcpServer(baton, { a: { run } }, { headers });
    const { agent } = await registerMcpAgent(script, [server.slug]);
    expect(parseToolResults(await agent.sendMessage())).toEqual(['1,100\n{"sent":"[secret]"}']);
  });
});

describe('OAuth client credentials', () => {
  let oidcProvider, server, agent;
  beforeAll(async () => {
    oidcProvider = await new TestOidcProvider().start();
  });
  beforeEach(async () => {
    const oauth = {
      tokenUrl: `${oidcProvider.issuer}/token`,
      clientId: OIDC_CLIENT.client_id,
      clientSecret: OIDC_CLIENT.client_secret,
    };
    server = await startMcpServer(baton, { a: { run: () => 'ok' } }, { oauth });
    ({ agent } = await registerMcpAgent(createToolCallScript(['__a']), [server.slug]));
  });
  afterAll(() => oidcProvider.stop());

  test('obtain a bearer token for tool calls', async () => {
    expect(parseToolResults(await agent.sendMessage())).toEqual(['ok']);
    expect(server.requestHeaders.at(-1).authorization).toMatch(/^Bearer \S+/);
  });

  test('obtain a new token after HTTP 401', async () => {
    await agent.sendMessage();
    const revokedAuthorization = server.requestHeaders.at(-1).authorization;
    server.isAuthorized = ({ authorization }) => authorization !== revokedAuthorization;
    expect(parseToolResults(await agent.sendMessage())).toEqual(['ok']);
  });
});
