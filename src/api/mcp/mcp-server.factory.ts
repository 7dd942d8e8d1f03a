import {
  type CallToolRequest,
  type CallToolResult,
  ProtocolError,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { reportInternalError } from '../../common/logger.js';
import { VERSION } from '../../infrastructure/config/version.js';
import { waitForDrain } from '../../infrastructure/http/responses.js';
import { ShutdownService } from '../../infrastructure/lifecycle/shutdown.service.js';
import { McpCancellationService, type McpRequestIdentity } from './mcp-cancellation.service.js';
import { McpCatalogService } from './mcp-catalog.service.js';
import type { McpRequestContext } from './mcp-context.js';
import { toMcpError } from './mcp-error.js';
import { ToolCallService } from './tool-call.service.js';

/** The MCP SDK's term for a range of protocol versions: `modern` starts at 2026-07-28. */
type ProtocolEra = 'legacy' | 'modern';

/** Creates an MCP SDK server for each request. */
@Injectable()
export class McpServerFactory {
  constructor(
    private readonly catalog: McpCatalogService,
    private readonly toolCalls: ToolCallService,
    private readonly cancellation: McpCancellationService,
    private readonly shutdown: ShutdownService,
  ) {}

  createServer(context: McpRequestContext, era: ProtocolEra): Server {
    const capabilities = { tools: {}, resources: {} };
    const server = new Server({ name: 'baton', version: VERSION }, { capabilities });
    server.setRequestHandler('tools/list', ({ params }) =>
      this.catalog.listTools(context, params?.cursor).catch(throwProtocolError),
    );
    server.setRequestHandler('tools/call', ({ params }, sdkContext) =>
      this.callTool(context, era, params, sdkContext).catch(throwProtocolError),
    );
    server.setRequestHandler('resources/list', ({ params }) =>
      this.catalog.listCards(context, params?.cursor).catch(throwProtocolError),
    );
    server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
    server.setRequestHandler('resources/read', ({ params }) =>
      this.catalog.readCard(context, params.uri).catch(throwProtocolError),
    );
    server.setNotificationHandler('notifications/cancelled', async ({ params }) => {
      const identity = getRequestIdentity(context, params.requestId);
      if (identity)
        await this.cancellation.publishCancellation(identity).catch(reportInternalError);
    });
    return server;
  }

  private async callTool(
    context: McpRequestContext,
    era: ProtocolEra,
    params: CallToolRequest['params'],
    { mcpReq }: ServerContext,
  ): Promise<CallToolResult> {
    const canceled = this.waitForCancellation(context, era, mcpReq.id);
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    const sendProgress = async (message: string) => {
      const update = { progressToken, progress: ++progress, message };
      await mcpReq.notify({ method: 'notifications/progress', params: update }).catch(() => {});
      await waitForDrain(context.response);
    };
    const onProgress = progressToken === undefined ? undefined : sendProgress;
    return this.toolCalls.callTool(context, params, { canceled, onProgress });
  }

  /**
   * Resolves only if the client cancels the request. Since MCP 2026-07-28, it does so by
   * disconnecting. In earlier versions it sends a notification, and a disconnect cancels nothing.
   */
  private waitForCancellation(
    context: McpRequestContext,
    era: ProtocolEra,
    requestId: unknown,
  ): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const identity = era === 'legacy' ? getRequestIdentity(context, requestId) : undefined;
    const removeListener = identity && this.cancellation.addListener(identity, resolve);
    context.onClose(() => {
      const hasDisconnected = !context.response.writableEnded;
      removeListener?.(hasDisconnected);
      if (hasDisconnected && era === 'modern' && !this.shutdown.isShuttingDown) resolve();
    });
    return promise;
  }
}

/** @returns `undefined` if the request has no `Mcp-Session-Id` header. */
function getRequestIdentity(
  { principal, request }: McpRequestContext,
  requestId: unknown,
): McpRequestIdentity | undefined {
  const sessionId = request.header('mcp-session-id');
  return sessionId ? { owner: principal?.id, sessionId, requestId } : undefined;
}

function throwProtocolError(error: unknown): never {
  if (error instanceof ProtocolError) throw error;
  const { code, message } = toMcpError(error);
  throw new ProtocolError(code, message);
}
