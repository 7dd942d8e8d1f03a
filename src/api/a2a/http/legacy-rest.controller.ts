import { legacyRestRouter } from '@a2a-js/sdk/compat/v0_3/server/express';
import { All, Controller, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { RequestHandler, Response } from 'express';
import { AgentAccessService } from '../../../agents/agent-access.service.js';
import { NotFoundError, ValidationError } from '../../../common/errors.js';
import { isObject } from '../../../common/is-object.js';
import { parseJson } from '../../../common/json.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { Allow } from '../../../infrastructure/http/allow.decorator.js';
import { sendJson, setHeaders, waitForDrain } from '../../../infrastructure/http/responses.js';
import { toProtocolError } from '../protocol-error.js';
import { SdkCall } from '../sdk-transport/sdk-call.js';
import { SdkHandlerService } from '../sdk-transport/sdk-handler.service.js';
import { requireVersion } from '../version-negotiation.js';
import {
  type AgentRequest,
  createHttpContext,
  getRequestedVersion,
  readBody,
  REST_BASE_PATH,
} from './http-request.js';
import { formatEvent, startHeartbeat } from './server-sent-events.js';

/** The HTTP+JSON binding of A2A 0.3, served by the SDK's router. */
@Controller(`${REST_BASE_PATH}/v1`)
@Allow('agent-callers')
@ApiExcludeController()
export class LegacyRestController {
  private readonly router: RequestHandler;

  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly settings: Settings,
    sdkHandler: SdkHandlerService,
  ) {
    this.router = legacyRestRouter({
      requestHandler: sdkHandler,
      userBuilder: (request) => Promise.resolve(request.res?.locals.sdkCall as SdkCall),
      contextBuilder: ({ user }) => (user as SdkCall).toServerCallContext(),
    });
  }

  @All('*path')
  async handleRequest(@Req() request: AgentRequest, @Res() response: Response): Promise<void> {
    const { env } = this.settings;
    try {
      const agentContext = await this.agentAccess.authorizeAgentRequest(
        request.params.slug,
        request,
      );
      const version = requireVersion('0.3', getRequestedVersion(request), 'This path');
      request.url = request.url.replace(/^\/a2a\/[^/]+\/+/, '/');
      request.body = normalizePushConfigBody(await readBody(request, env), request.path);

      const context = createHttpContext(agentContext, version, request, response);
      const sdkCall = new SdkCall(context, {
        transport: 'rest',
        waitForDrain: () => waitForDrain(response),
      });
      response.locals.sdkCall = sdkCall;
      response.setHeader('Cache-Control', 'no-store');
      interceptResponse(response, sdkCall);
      if (/:(stream|subscribe)$/.test(request.path)) {
        startHeartbeat(response, env.BATON_HEARTBEAT_MS);
      }
      this.router(request, response, () => {
        const message = `A2A 0.3 has no ${request.method} ${request.path}.`;
        sendError(response, new NotFoundError('route-not-found', message));
      });
    } catch (error) {
      sendError(response, error);
    }
  }
}

/**
 * Clients send a new push notification config with or without a `config` wrapper, and omit its
 * `name`, which the path implies. The body of any other request is returned unchanged.
 */
function normalizePushConfigBody(body: unknown, path: string): unknown {
  if (!path.endsWith('/pushNotificationConfigs') || !isObject(body)) return body;
  return { ...(isObject(body.config) ? body.config : body), name: path.slice('/v1/'.length) };
}

/**
 * The SDK's router writes to `response` directly. This adds an id to each event and `final` to the
 * last status update, and replaces the router's errors with Baton's, including status and headers.
 */
function interceptResponse(response: Response, sdkCall: SdkCall): void {
  const write = response.write.bind(response);
  response.write = (text: string) => {
    if (!text.startsWith('data: ')) return write(text);
    const eventId = sdkCall.currentFrame?.id;
    if (!sdkCall.isFinalStatusUpdate) return write(`id: ${eventId}\n${text}`);
    const { statusUpdate } = parseJson(text.slice('data: '.length)) as { statusUpdate: object };
    return write(formatEvent(eventId, { statusUpdate: { ...statusUpdate, final: true } }));
  };
  response.json = (body: { message?: string }) => {
    if (sdkCall.error) sendError(response, sdkCall.error);
    else if (sdkCall.isDecoded) sendJson(response, response.statusCode, body);
    else sendError(response, new ValidationError(`body: ${body.message}`));
    return response;
  };
}

function sendError(response: Response, error: unknown): void {
  const { httpStatus, code, message, headers } = toProtocolError(error);
  setHeaders(response, headers);
  sendJson(response, httpStatus, { code, message });
}
