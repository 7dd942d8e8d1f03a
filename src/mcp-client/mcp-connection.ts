import {
  Client,
  type RequestOptions,
  StreamableHTTPClientTransport,
  type Tool,
} from '@modelcontextprotocol/client';
import { LRUCache } from 'lru-cache';
import { getErrorMessage } from '../common/error-utils.js';
import { parseJson } from '../common/json.js';
import { classifyNetworkError } from '../common/network-errors.js';
import { withTimeout } from '../common/timeout.js';
import { VERSION } from '../infrastructure/config/version.js';
import { redactSecrets, selectLongSecrets } from '../infrastructure/outbound-http/credentials.js';
import type { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { ResponseTooLargeError } from '../infrastructure/outbound-http/request.js';
import { getTraceHeaders, withSpan } from '../infrastructure/telemetry/tracing.js';
import { unescapeJson } from '../protocol/json-escape.js';
import type { Part } from '../protocol/types.js';
import type { McpLibrary, PromptMessage, ToolResult } from '../sdk/mcp.js';
import { fromMcpBlock, fromMcpResource, fromMcpResult } from './content-converters.js';
import { isDefiniteFailure, isUnknownSessionError } from './mcp-errors.js';
import { fetchLibrary, fetchTools } from './mcp-lists.js';
import {
  abortControllerStorage,
  createTransportFactory,
  type McpServerSettings,
  type TransportFactory,
} from './transports.js';

/** How long a list is cached, unless the server sends a change notification first. */
const LIST_TTL_MS = 30_000;
const CONNECT_TIMEOUT_MS = 20_000;

type McpRequest<T> = (client: Client, options: RequestOptions) => Promise<T>;

/**
 * One session with an MCP server. It connects on first use and again after the connection closes.
 * Its errors contain no secret and are sent to models.
 */
export class McpConnection {
  private readonly transportFactory: TransportFactory;
  private clientPromise?: Promise<Client>;
  private pendingRequestCount = 0;
  private closesWhenIdle = false;
  /** Each key is the request that loads the list. */
  private readonly listCache = new LRUCache<McpRequest<object>, object>({
    max: 2,
    ttl: LIST_TTL_MS,
    // Clearing the cache must not reject the callers that are waiting for a list.
    ignoreFetchAbort: true,
    fetchMethod: (request) => this.sendRequest(request).then(unescapeJson),
  });

  /** @param onConnected Receives the id of the HTTP session, if the server has created one. */
  constructor(
    private readonly slug: string,
    readonly settings: McpServerSettings,
    outboundHttp: OutboundHttpService,
    private readonly onConnected: (sessionId: string | undefined) => void,
  ) {
    this.transportFactory = createTransportFactory(settings, outboundHttp);
  }

  listTools(): Promise<Tool[]> {
    return this.listCache.forceFetch(fetchTools) as Promise<Tool[]>;
  }

  listLibrary(): Promise<McpLibrary> {
    return this.listCache.forceFetch(fetchLibrary) as Promise<McpLibrary>;
  }

  async callTool(
    tool: Tool,
    input: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const { name, annotations } = tool;
    // `outputSchema` is not enforced: the call has had its effect even if its result violates it.
    const toolDefinition = { ...tool, outputSchema: undefined };
    const request: McpRequest<ToolResult> = async (client, options) => {
      const params = { name, arguments: input, _meta: getTraceHeaders() };
      const result = await client.callTool(params, { ...options, toolDefinition });
      return this.sanitizeResult(fromMcpResult(unescapeJson(result)));
    };
    const attributes = { 'gen_ai.tool.name': name, 'baton.mcp_server': this.slug };
    return withSpan(`execute_tool ${name}`, { kind: 'CLIENT', attributes }, () =>
      this.sendRequest(request, signal, !annotations?.readOnlyHint),
    );
  }

  readResource(uri: string, signal: AbortSignal): Promise<Part[]> {
    return this.sendRequest(async (client, options) => {
      const { contents } = await client.readResource({ uri }, { ...options, cacheMode: 'bypass' });
      return this.sanitizeResult(contents.map(fromMcpResource));
    }, signal);
  }

  getPrompt(
    name: string,
    input: Record<string, string> | undefined,
    signal: AbortSignal,
  ): Promise<PromptMessage[]> {
    return this.sendRequest(async (client, options) => {
      const { messages } = await client.getPrompt({ name, arguments: input }, options);
      return this.sanitizeResult(
        messages.map(({ role, content }) => ({ role, parts: [fromMcpBlock(content)] })),
      );
    }, signal);
  }

  close(): Promise<void> {
    return closeClient(this.clientPromise);
  }

  /** Ends the session once no request is in flight. */
  closeWhenIdle(): void {
    this.closesWhenIdle = true;
    if (this.pendingRequestCount > 0) return;
    void terminateSession(this.clientPromise, this.settings.timeoutMs);
    this.clientPromise = undefined;
  }

  /** @param hasSideEffects The request may have an effect even if it fails. */
  private async sendRequest<T>(
    request: McpRequest<T>,
    signal?: AbortSignal,
    hasSideEffects = false,
  ): Promise<T> {
    this.pendingRequestCount++;
    try {
      return await this.sendWithRetry(request, signal, hasSideEffects);
    } finally {
      this.pendingRequestCount--;
      if (this.closesWhenIdle) this.closeWhenIdle();
    }
  }

  /**
   * Retries once if the server has lost the session, or if the connection of a request without side
   * effects breaks.
   */
  private async sendWithRetry<T>(
    request: McpRequest<T>,
    signal: AbortSignal | undefined,
    hasSideEffects: boolean,
    canRetry = true,
  ): Promise<T> {
    this.clientPromise ??= this.connectClient();
    const { clientPromise } = this;
    const client = await clientPromise.catch((error: unknown) => {
      this.discardClient(clientPromise);
      throw this.createError('could not be reached', error);
    });
    const abortController = new AbortController();
    const options = {
      timeout: this.settings.timeoutMs,
      signal: signal ? AbortSignal.any([signal, abortController.signal]) : abortController.signal,
    };
    try {
      return await abortControllerStorage.run(abortController, () => request(client, options));
    } catch (sdkError) {
      const error: unknown = abortController.signal.reason ?? sdkError;
      const isSessionLost = client.transport?.sessionId && isUnknownSessionError(error);
      const isConnectionLost = classifyNetworkError(error) === 'outcome-unknown';
      if (canRetry && (isSessionLost || (isConnectionLost && !hasSideEffects))) {
        if (isSessionLost) this.discardClient(clientPromise);
        return this.sendWithRetry(request, signal, hasSideEffects, false);
      }
      const isOutcomeUnknown = hasSideEffects && !isDefiniteFailure(error);
      throw this.createError(
        isOutcomeUnknown ? 'failed, and the outcome is unknown' : 'failed',
        error,
      );
    }
  }

  private async connectClient(): Promise<Client> {
    const timeoutMs = Math.min(this.settings.timeoutMs, CONNECT_TIMEOUT_MS);
    const handler = { autoRefresh: false, debounceMs: 0, onChanged: () => this.listCache.clear() };
    const client = new Client(
      { name: 'baton', version: VERSION },
      {
        versionNegotiation: { mode: 'auto', probe: { timeoutMs } },
        listChanged: { tools: handler, resources: handler, prompts: handler },
      },
    );
    await client.connect(this.transportFactory.createTransport(), {
      timeout: 'command' in this.settings ? CONNECT_TIMEOUT_MS : timeoutMs,
    });
    this.onConnected(client.transport?.sessionId);
    const { clientPromise } = this;
    client.onclose = () => this.discardClient(clientPromise);
    return client;
  }

  /** Makes the next request reconnect. Requests in flight have `timeoutMs` to finish. */
  private discardClient(clientPromise: Promise<Client> | undefined): void {
    if (this.clientPromise !== clientPromise) return;
    this.clientPromise = undefined;
    this.listCache.clear();
    setTimeout(() => void closeClient(clientPromise), this.settings.timeoutMs).unref();
  }

  /**
   * Returns a copy of `result` with the connection's secrets redacted.
   *
   * @throws ResponseTooLargeError if its JSON exceeds `maxResultBytes`.
   */
  private sanitizeResult<T>(result: T): T {
    const { maxResultBytes } = this.settings;
    const json = JSON.stringify(result);
    if (Buffer.byteLength(json) > maxResultBytes) throw new ResponseTooLargeError(maxResultBytes);
    const secrets = selectLongSecrets(this.transportFactory.getSecrets());
    return parseJson(redactSecrets(json, secrets)) as T;
  }

  private createError(summary: string, cause: unknown): Error {
    const reason =
      cause instanceof ResponseTooLargeError
        ? `its answer is over ${this.settings.maxResultBytes} bytes (maxResultBytes)`
        : redactSecrets(getErrorMessage(cause), this.transportFactory.getSecrets()).slice(0, 1000);
    return new Error(`The MCP server "${this.slug}" ${summary}: ${reason}`);
  }
}

/** Lets an HTTP server release the session, and then closes the client. Never rejects. */
async function terminateSession(
  clientPromise: Promise<Client> | undefined,
  timeoutMs: number,
): Promise<void> {
  const transport = (await clientPromise?.catch(() => undefined))?.transport;
  if (transport instanceof StreamableHTTPClientTransport) {
    await withTimeout(transport.terminateSession(), timeoutMs, () => {}).catch(() => {});
  }
  await closeClient(clientPromise);
}

/** Never rejects. */
async function closeClient(clientPromise: Promise<Client> | undefined): Promise<void> {
  await clientPromise?.then((client) => client.close()).catch(() => {});
}
