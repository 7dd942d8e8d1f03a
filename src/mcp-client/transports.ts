import {
  type ReadBuffer,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Connection } from '../connections/connection-kinds.js';
import type { LocalMcpServer } from '../connections/local-mcp-server.service.js';
import { findSecretValues } from '../infrastructure/outbound-http/credentials.js';
import { fetchTrusted } from '../infrastructure/outbound-http/fetch-adapter.js';
import { OutboundAuthProvider } from '../infrastructure/outbound-http/outbound-auth-provider.js';
import type { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { ResponseTooLargeError } from '../infrastructure/outbound-http/request.js';
import { JsonStreamEscaper } from '../protocol/json-escape.js';

export type McpServerSettings = Connection<'mcp-server'> | LocalMcpServer;

/** The lower bound of the HTTP response limit, so that a tool list fits any `maxResultBytes`. */
const MIN_MESSAGE_BYTES = 4 * 1024 * 1024;
/** A longer line from a stdio server closes the connection, which fails every task's call. */
const MAX_LINE_BYTES = 256 * 1024 * 1024;

/**
 * Holds the controller of the current request, which is aborted if its response body fails. The MCP
 * SDK would otherwise wait for the request's timeout.
 */
export const abortControllerStorage = new AsyncLocalStorage<AbortController>();

export interface TransportFactory {
  /** The results that the transport delivers need `unescapeJson`. */
  createTransport(): Transport;
  /** Returns the values to redact, including the current OAuth token. */
  getSecrets(): (string | undefined)[];
}

export function createTransportFactory(
  server: McpServerSettings,
  outboundHttp: OutboundHttpService,
): TransportFactory {
  if ('command' in server) {
    return {
      createTransport: () => createStdioTransport(server),
      getSecrets: () => findSecretValues(server.env),
    };
  }

  const maxBytes = Math.max(2 * server.maxResultBytes, MIN_MESSAGE_BYTES);
  const headers = server.headers ?? undefined;
  const oauth = server.oauth
    ? new OutboundAuthProvider(outboundHttp, { type: 'oauth2', ...server.oauth })
    : undefined;
  const authProvider = oauth && {
    token: async () =>
      (await oauth.getRequestAuth())?.headers.authorization?.replace('Bearer ', ''),
    onUnauthorized: () => {
      oauth.invalidateToken();
      return Promise.resolve();
    },
  };
  const fetchImpl = (url: string | URL, init?: RequestInit) => {
    const abortController = init?.method === 'POST' ? abortControllerStorage.getStore() : undefined;
    return fetchTrusted(outboundHttp, url, init, {
      maxBytes,
      onError: (error) => abortController?.abort(error),
    }).then(escapeResponse);
  };
  const options = { requestInit: { headers }, authProvider, fetch: fetchImpl };
  return {
    createTransport: () => new StreamableHTTPClientTransport(new URL(server.url), options),
    getSecrets: () => [...findSecretValues(headers), ...(oauth?.secrets ?? [])],
  };
}

function createStdioTransport({ command, args, env, cwd }: LocalMcpServer): Transport {
  const transport = new StdioClientTransport({ command, args, env, cwd, maxBufferSize: Infinity });
  // The SDK has no hook for the program's output, and negotiates the version differently for a
  // subclass. Its private buffer is the only point before `JSON.parse`.
  const readBuffer = (transport as unknown as { _readBuffer: ReadBuffer })._readBuffer;
  const appendChunk = readBuffer.append.bind(readBuffer);
  const escaper = new JsonStreamEscaper();
  readBuffer.append = (chunk: Buffer) => {
    if (escaper.pendingByteCount > MAX_LINE_BYTES) throw new ResponseTooLargeError(MAX_LINE_BYTES);
    appendChunk(Buffer.from(escaper.write(chunk)));
  };
  return transport;
}

function escapeResponse(response: Response): Response {
  if (!response.ok || !response.body) return response;
  const escaper = new JsonStreamEscaper();
  const escapingStream = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, controller) => controller.enqueue(Buffer.from(escaper.write(chunk))),
    flush: (controller) => controller.enqueue(Buffer.from(escaper.flush())),
  });
  return new Response(response.body.pipeThrough(escapingStream), response);
}
