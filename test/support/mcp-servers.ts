import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { Server } from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';

/** The entry point of the MCP project's reference server. */
export const REFERENCE_MCP_SERVER_PATH = join(
  import.meta.dirname,
  '../../node_modules/@modelcontextprotocol/server-everything/dist/index.js',
);

const TOOLS_PER_PAGE = 2;

/** A stateful Streamable HTTP MCP server on loopback. It paginates its tool list. */
export class MockMcpServer {
  /** `{ server, transport }` by session ID. */
  sessions = new Map();
  /** The tool name of each `tools/call` request. */
  toolCalls = [];
  /** The headers of each HTTP request. */
  requestHeaders = [];
  /** Replaceable. A request whose headers fail this predicate gets a 401 that echoes them. */
  isAuthorized = () => true;
  httpServer = createServer((request, response) => this.handleRequest(request, response));

  /**
   * @param tools `{ run(input, signal), annotations }` by tool name. `run` returns a tool result or
   * its text.
   */
  constructor(tools) {
    this.tools = tools;
  }

  async start() {
    await once(this.httpServer.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.httpServer.address().port}/mcp`;
    return this;
  }

  stop() {
    this.httpServer.close().closeAllConnections();
  }

  async notifyToolListChanged() {
    for (const { server } of this.sessions.values()) await server.sendToolListChanged();
  }

  async handleRequest(request, response) {
    this.requestHeaders.push(request.headers);
    if (!this.isAuthorized(request.headers))
      return response.writeHead(401).end(JSON.stringify(request.headers));
    const sessionId = request.headers['mcp-session-id'];
    const session = sessionId ? this.sessions.get(sessionId) : await this.createSession();
    if (!session) return response.writeHead(404).end();
    await session.transport.handleRequest(request, response);
  }

  async createSession() {
    const server = new Server(
      { name: 'test', version: '1' },
      { capabilities: { tools: { listChanged: true } } },
    );
    server.setRequestHandler('tools/list', ({ params }) => {
      const tools = Object.entries(this.tools).map(([name, { annotations }]) => ({
        name,
        annotations,
        inputSchema: { type: 'object' },
      }));
      const startIndex = Number(params?.cursor ?? 0);
      const endIndex = startIndex + TOOLS_PER_PAGE;
      return {
        tools: tools.slice(startIndex, endIndex),
        nextCursor: endIndex < tools.length ? `${endIndex}` : undefined,
      };
    });
    server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
      this.toolCalls.push(params.name);
      const result = await this.tools[params.name].run(params.arguments, mcpReq.signal);
      return typeof result === 'string' ? { content: [{ type: 'text', text: result }] } : result;
    });
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (sessionId) => this.sessions.set(sessionId, { server, transport }),
      onsessionclosed: (sessionId) => this.sessions.delete(sessionId),
    });
    await server.connect(transport);
    return { server, transport };
  }
}

/**
 * Returns `startMcpServer(cluster, tools, settings?)`, which starts a `MockMcpServer` and registers
 * it in `cluster` under its `slug`. Each server is stopped after the test that started it.
 */
export function useMcpServerFactory() {
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.stop()));
  return async (cluster, tools, settings) => {
    const server = await new MockMcpServer(tools).start();
    servers.push(server);
    server.slug = `tools-${randomUUID().slice(0, 8)}`;
    await cluster.putResource(`mcp-servers/${server.slug}`, { url: server.url, ...settings });
    return server;
  };
}

/**
 * Returns `connectMcpClient(target, key?, options?)`, which connects the official MCP client to a
 * cluster or a node. Each client is closed after the test that connected it.
 */
export function useMcpClientFactory() {
  const clients = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));
  return async (target, key, { mode = 'legacy', ...options } = {}) => {
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    clients.push(client);
    const requestInit = { headers: key ? { authorization: `Bearer ${key}` } : {} };
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${target.url}/mcp`), { requestInit, ...options }),
    );
    return client;
  };
}
