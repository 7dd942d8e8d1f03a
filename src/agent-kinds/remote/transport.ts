import { AgentCard } from '@a2a-js/sdk';
import { JsonRpcTransportFactory, RestTransportFactory, type Transport } from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import { credentials as grpcCredentials, InterceptingCall, type Interceptor } from '@grpc/grpc-js';
import type { Readable } from 'node:stream';
import type { OutboundHttpService } from '../../infrastructure/outbound-http/outbound-http.service.js';
import {
  readText,
  type RequestAuth,
  ResponseTooLargeError,
  sendRequest,
} from '../../infrastructure/outbound-http/request.js';
import { rejectProtoKey } from '../../protocol/grpc-loss.js';
import { escapeJson, JsonStreamEscaper } from '../../protocol/json-escape.js';
import type { ImportedCard } from './card-import/card-importer.js';

/** The remote agent or a proxy rejected the request at the HTTP level, without an A2A response. */
export class HttpStatusError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(`HTTP ${status} ${detail.replace(/\s+/g, ' ')}`.trim());
  }
}

const HTTP_LEVEL_STATUSES = [401, 403, 408, 429, 502, 503, 504];
const DRAIN_TIMEOUT_MS = 1000;

interface TransportOptions {
  outboundHttp: OutboundHttpService;
  maxResponseBytes: number;
  /** Returns the credentials that belong in the query string, if any. */
  getAuthQuery: () => RequestAuth['query'];
}

const interceptProtoKey: Interceptor = (options, nextCall) => {
  const method = options.method_definition;
  method.responseDeserialize = rejectProtoKey<unknown>(method.responseDeserialize);
  return new InterceptingCall(nextCall(options));
};

/**
 * Creates the A2A SDK's transport for the card's interface. HTTP uses Baton's connection pool, and
 * its results need `unescapeJson`.
 */
export function createTransport(
  imported: ImportedCard,
  options: TransportOptions,
): Promise<Transport> {
  const { binding, protocolVersion } = imported.interface;
  const { protocol, hostname, port } = new URL(imported.interface.url);
  const usesTls = protocol === 'https:';
  const url =
    binding === 'GRPC' ? `${hostname}:${port || (usesTls ? 443 : 80)}` : imported.interface.url;
  const factoryOptions = {
    legacyCompat: { enabled: true },
    fetchImpl: createPooledFetch(imported.trusted, options),
  };
  const factory = {
    JSONRPC: () => new JsonRpcTransportFactory(factoryOptions),
    'HTTP+JSON': () => new RestTransportFactory(factoryOptions),
    GRPC: () =>
      new GrpcTransportFactory({
        ...factoryOptions,
        grpcCallOptions: { interceptors: [interceptProtoKey] },
        grpcChannelCredentials: usesTls
          ? grpcCredentials.createSsl()
          : grpcCredentials.createInsecure(),
      }),
  }[binding]();
  return factory.create(
    url,
    AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion }],
    }),
  );
}

/**
 * Implements the subset of `fetch` that the A2A SDK's transports use. A request with the built-in
 * `fetch` and its web streams costs more than a whole task.
 */
function createPooledFetch(
  trusted: boolean,
  { outboundHttp, maxResponseBytes, getAuthQuery }: TransportOptions,
): typeof fetch {
  return async (input, init = {}) => {
    const {
      statusCode: status,
      headers,
      body,
    } = await sendRequest(outboundHttp, new URL(input instanceof Request ? input.url : input), {
      method: init.method,
      body: init.body as string | undefined,
      signal: init.signal,
      auth: { headers: init.headers as Record<string, string>, query: getAuthQuery() },
      trusted,
    });
    const readBody = async () => escapeJson(await readText(body, maxResponseBytes));
    if (HTTP_LEVEL_STATUSES.includes(status)) throw new HttpStatusError(status, await readBody());
    const response = {
      ok: status >= 200 && status < 300,
      status,
      statusText: '',
      headers: new Map([['Content-Type', headers['content-type']]]),
      text: readBody,
      json: async () => JSON.parse(await readBody()) as unknown,
      body: { pipeThrough: () => ({ getReader: () => createTextReader(body, maxResponseBytes) }) },
    };
    return response as unknown as Response;
  };
}

function createTextReader(body: Readable, maxLineBytes: number) {
  const chunks = body.iterator({ destroyOnReturn: false }) as AsyncIterator<Buffer, undefined>;
  const escaper = new JsonStreamEscaper();
  const read = async () => {
    if (escaper.pendingByteCount > maxLineBytes) throw new ResponseTooLargeError(maxLineBytes);
    const chunk = await chunks.next();
    const value = chunk.done ? escaper.flush() : escaper.write(chunk.value);
    return { done: chunk.done && !value, value };
  };
  // A stream usually ends right after its final event. Draining it lets the connection be reused.
  const cancel = async () => {
    await chunks.return?.();
    const timer = setTimeout(() => body.destroy(), DRAIN_TIMEOUT_MS).unref();
    body
      .on('error', () => {})
      .on('close', () => clearTimeout(timer))
      .resume();
  };
  return { read, cancel, releaseLock: () => {} };
}
