import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { AgentAccessService } from '../../../agents/agent-access.service.js';
import { ValidationError } from '../../../common/errors.js';
import { isObject } from '../../../common/is-object.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { sendJson, setHeaders } from '../../../infrastructure/http/responses.js';
import { TaskStream } from '../../../messaging/task-stream.js';
import { type ProtocolErrorResponse, toProtocolError } from '../protocol-error.js';
import { type Operation, RequestHandlerService } from '../request-handler.service.js';
import { requireVersion } from '../version-negotiation.js';
import {
  type AgentRequest,
  createHttpContext,
  getRequestedVersion,
  readBody,
} from './http-request.js';
import { sendEventStream, writeNextFrames } from './server-sent-events.js';

/** Baton-specific operations are the same in every version, so they need no `A2A-Version`. */
const UNVERSIONED_OPERATIONS: Operation[] = ['ListTaskTransitions', 'GetWebhookKey'];

/** The HTTP+JSON binding of A2A 1.0. */
@Injectable()
export class RestBindingService {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly requestHandler: RequestHandlerService,
    private readonly settings: Settings,
  ) {}

  async handleRequest(
    operation: Operation,
    request: AgentRequest,
    response: Response,
  ): Promise<void> {
    const mediaType = negotiateMediaType(request);
    try {
      const agentContext = await this.agentAccess.authorizeAgentRequest(
        request.params.slug,
        request,
      );
      if (!UNVERSIONED_OPERATIONS.includes(operation)) {
        requireVersion('1.0', getRequestedVersion(request), 'This path');
      }
      const input =
        request.method === 'POST' ? await readBody(request, this.settings.env) : request.query;
      if (input !== undefined && !isObject(input)) {
        throw ValidationError.forField('body', 'must be an object');
      }
      const context = createHttpContext(agentContext, '1.0', request, response);
      const params = Object.assign(input ?? {}, request.params);
      const result = await this.requestHandler.executeOperation(operation, context, params);
      if (result instanceof TaskStream) return this.sendStream(response, result);
      response.setHeader('Cache-Control', 'no-store');
      sendJson(response, 200, result, mediaType);
    } catch (error) {
      const protocolError = toProtocolError(error);
      setHeaders(response, protocolError.headers);
      sendJson(response, protocolError.httpStatus, toErrorBody(protocolError), mediaType);
    }
  }

  private sendStream(response: Response, stream: TaskStream): void {
    void sendEventStream(
      response,
      this.settings.env.BATON_HEARTBEAT_MS,
      () => writeNextFrames(response, stream, (event) => event),
      (error) => toErrorBody(toProtocolError(error)),
    );
  }
}

/** The response is `application/a2a+json`, unless the request uses only `application/json`. */
function negotiateMediaType({ headers }: AgentRequest): string {
  const header = headers['content-type'] ?? headers.accept ?? '';
  const isPlainJson = /application\/json/i.test(header) && !/a2a\+json/i.test(header);
  return isPlainJson ? 'application/json' : 'application/a2a+json';
}

function toErrorBody({ httpStatus, grpcStatus, message, details }: ProtocolErrorResponse): object {
  return { error: { code: httpStatus, status: grpcStatus, message, details } };
}
