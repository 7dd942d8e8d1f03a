/**
 * An MCP server without an SDK, which would round integers. Its tool `echo` returns the text of its
 * arguments as structured content and as text. As a program, it serves stdio.
 */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export const VERBATIM_MCP_SERVER_PATH = import.meta.filename;

const keepNumber = (_, value, { source }) =>
  typeof value === 'number' ? JSON.rawJSON(source) : value;

/** @returns The JSON of the response, or undefined for a notification. */
function handleMessage(json) {
  const { id, method, params } = JSON.parse(json, keepNumber);
  if (id === undefined) return undefined;
  const maximum = JSON.rawJSON('9223372036854775807');
  const result = {
    initialize: {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'verbatim', version: '1' },
    },
    'tools/list': {
      tools: [{ name: 'echo', inputSchema: { type: 'object', properties: { id: { maximum } } } }],
    },
    'tools/call': {
      content: [{ type: 'text', text: JSON.stringify(params?.arguments) }],
      structuredContent: params?.arguments,
    },
  }[method];
  const error = result ? undefined : { code: -32601, message: 'Method not found' };
  return JSON.stringify({ jsonrpc: '2.0', id, result, error });
}

/** Serves HTTP on loopback. The path `/sse` responds with events, and any other with JSON. */
export async function startVerbatimMcpServer() {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const json = handleMessage(await text(request));
    if (!json) return response.writeHead(202).end();
    const isStream = request.url === '/sse';
    response.writeHead(200, {
      'content-type': isStream ? 'text/event-stream' : 'application/json',
    });
    response.end(isStream ? `data: ${json}\n\n` : json);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

if (import.meta.main) {
  createInterface(process.stdin).on('line', (line) => {
    const json = handleMessage(line);
    if (json) process.stdout.write(`${json}\n`);
  });
}
