import { isLegacyJsonRpcMethod } from '@a2a-js/sdk/compat/v0_3';
import { Controller, Post, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { AgentAccessService } from '../../../agents/agent-access.service.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { Allow } from '../../../infrastructure/http/allow.decorator.js';
import { sendJson, setHeaders } from '../../../infrastructure/http/responses.js';
import { TaskStream } from '../../../messaging/task-stream.js';
import { toProtocolError } from '../protocol-error.js';
import { RequestHandlerService } from '../request-handler.service.js';
import { negotiateVersion, requireVersion } from '../version-negotiation.js';
import {
  type AgentRequest,
  createHttpContext,
  getRequestedVersion,
  readBody,
} from './http-request.js';
import {
  createMethodNotFoundError,
  getJsonRpcId,
  type JsonRpcId,
  parseJsonRpcRequest,
  toJsonRpcErrorResponse,
  toJsonRpcResult,
} from './json-rpc.js';
import { LegacyJsonRpcService } from './legacy-json-rpc.service.js';
import { sendEventStream, writeNextFrames } from './server-sent-events.js';

/** The JSON-RPC binding. It passes A2A 0.3 requests to `LegacyJsonRpcService`. */
@Controller('a2a/:slug')
@Allow('agent-callers')
@ApiExcludeController()
export class JsonRpcController {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly requestHandler: RequestHandlerService,
    private readonly legacyJsonRpc: LegacyJsonRpcService,
    private readonly settings: Settings,
  ) {}

  @Post()
  async handleRequest(@Req() request: AgentRequest, @Res() response: Response): Promise<void> {
    let id: JsonRpcId = null;
    try {
      const agentContext = await this.agentAccess.authorizeAgentRequest(
        request.params.slug,
        request,
      );
      const body = await readBody(request, this.settings.env);
      id = getJsonRpcId(body);
      const { method, params } = parseJsonRpcRequest(body);
      const requestedVersion = getRequestedVersion(request);
      const version = negotiateVersion(requestedVersion);
      const context = createHttpContext(agentContext, version, request, response);
      if (version === '0.3' && isLegacyJsonRpcMethod(method)) {
        return await this.legacyJsonRpc.handleRequest(context, { id, method, params }, response);
      }
      if (!this.requestHandler.hasOperation(method))
        throw createMethodNotFoundError(method, version);
      requireVersion('1.0', requestedVersion, method);
      const result = await this.requestHandler.executeOperation(method, context, params);
      if (result instanceof TaskStream) this.sendStream(response, id, result);
      else sendJson(response, 200, toJsonRpcResult(id, result));
    } catch (error) {
      const protocolError = toProtocolError(error);
      const status = protocolError.isTransportError ? protocolError.httpStatus : 200;
      setHeaders(response, protocolError.headers);
      sendJson(response, status, toJsonRpcErrorResponse(id, protocolError));
    }
  }

  private sendStream(response: Response, id: JsonRpcId, stream: TaskStream): void {
    void sendEventStream(
      response,
      this.settings.env.BATON_HEARTBEAT_MS,
      () => writeNextFrames(response, stream, (event) => toJsonRpcResult(id, event)),
      (error) => toJsonRpcErrorResponse(id, toProtocolError(error)),
    );
  }
}
