import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { All, Controller, Get, Header, type OnApplicationShutdown, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { randomUUID } from 'node:crypto';
import { AccessControlService } from '../../auth/access-control.service.js';
import { createCredentialsRequiredError, getAcceptedSchemes } from '../../auth/credentials.js';
import { ForbiddenError } from '../../common/errors.js';
import { isLoopback } from '../../common/hosts.js';
import { isObject } from '../../common/is-object.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { Allow } from '../../infrastructure/http/allow.decorator.js';
import { readJsonBody } from '../../infrastructure/http/json-body.js';
import { sendJson, setHeaders } from '../../infrastructure/http/responses.js';
import { McpCatalogService } from './mcp-catalog.service.js';
import type { McpRequestContext } from './mcp-context.js';
import { toMcpError } from './mcp-error.js';
import { McpServerFactory } from './mcp-server.factory.js';

const RESOURCE_METADATA_PATH = '.well-known/oauth-protected-resource';

/** Serves MCP over Streamable HTTP. It stores no session, so any node can handle any request. */
@Controller()
@Allow('agent-callers')
@ApiExcludeController()
export class McpController implements OnApplicationShutdown {
  private readonly sdkHandler;

  constructor(
    private readonly accessControl: AccessControlService,
    private readonly catalog: McpCatalogService,
    private readonly settings: Settings,
    serverFactory: McpServerFactory,
  ) {
    this.sdkHandler = createMcpHandler(
      ({ era, authInfo }) =>
        serverFactory.createServer(authInfo?.extra?.context as McpRequestContext, era),
      { keepAliveMs: settings.env.BATON_HEARTBEAT_MS },
    );
  }

  onApplicationShutdown(): Promise<void> {
    return this.sdkHandler.close();
  }

  @All('mcp')
  async handleRequest(@Req() request: Request, @Res() response: Response): Promise<void> {
    try {
      const context = await this.authenticateRequest(request, response);
      const body = (await readJsonBody(request, this.settings.env)) ?? null;
      if (isObject(body) && body.method === 'initialize') {
        // The session id only scopes this client's request ids, so that a cancellation is unambiguous.
        response.setHeader('Mcp-Session-Id', randomUUID());
      }
      if (request.method === 'DELETE') {
        response.status(204).end();
        return;
      }
      response.setHeader('X-Accel-Buffering', 'no');
      // The SDK passes `request.auth` to the server factory as `authInfo`.
      const auth = { token: '', clientId: '', scopes: [], extra: { context } };
      await toNodeHandler(this.sdkHandler)(Object.assign(request, { auth }), response, body);
    } catch (error) {
      this.sendError(response, error);
    }
  }

  /** Tells a client where to obtain a token for `/mcp` (RFC 9728). */
  @Get([RESOURCE_METADATA_PATH, `${RESOURCE_METADATA_PATH}/mcp`])
  @Allow('anyone')
  @Header('Access-Control-Allow-Origin', '*')
  getResourceMetadata(): object {
    const { publicUrl, env } = this.settings;
    return {
      resource: `${publicUrl}/mcp`,
      resource_name: 'Baton',
      authorization_servers: env.BATON_OIDC_ISSUER ? [env.BATON_OIDC_ISSUER] : undefined,
      bearer_methods_supported: ['header'],
    };
  }

  private async authenticateRequest(
    request: Request,
    response: Response,
  ): Promise<McpRequestContext> {
    const { publicUrl, env } = this.settings;
    const { origin } = request.headers;
    if (origin !== undefined && !isAllowedOrigin(origin, new URL(publicUrl))) {
      throw new ForbiddenError(
        'origin-not-allowed',
        'Cross-origin requests are not allowed: the Origin header must match PUBLIC_URL.',
      );
    }
    const context = await this.accessControl.authenticateRequest(request);
    // A client signs in only after a 401, so with an identity provider every anonymous caller gets one.
    if (!context.principal && (env.BATON_OIDC_ISSUER || (await this.catalog.isEmpty(context)))) {
      throw createCredentialsRequiredError(getAcceptedSchemes(env));
    }
    return { ...context, request, response };
  }

  private sendError(response: Response, error: unknown): void {
    const { code, message, httpStatus, headers } = toMcpError(error);
    setHeaders(response, headers);
    const challenge = headers?.['WWW-Authenticate'];
    if (challenge) {
      const metadataUrl = `${this.settings.publicUrl}/${RESOURCE_METADATA_PATH}/mcp`;
      response.setHeader('WWW-Authenticate', `${challenge}, resource_metadata="${metadataUrl}"`);
    }
    sendJson(response, httpStatus, { jsonrpc: '2.0', id: null, error: { code, message } });
  }
}

/** If `publicUrl` is a loopback URL, every loopback origin is allowed. */
function isAllowedOrigin(origin: string, publicUrl: URL): boolean {
  if (origin === publicUrl.origin) return true;
  const originUrl = URL.parse(origin);
  return originUrl !== null && isLoopback(publicUrl) && isLoopback(originUrl);
}
