import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import type { Request, Response } from 'express';
import type { AgentRequestContext } from '../../../agents/agent-request-context.js';
import { MalformedRequestError } from '../../../common/errors.js';
import type { Environment } from '../../../infrastructure/config/environment.js';
import { readJsonBody } from '../../../infrastructure/http/json-body.js';
import { EXTENSIONS_HEADER, type ProtocolVersion } from '../../../protocol/versions.js';
import { type A2aRequestContext, createA2aContext } from '../a2a-context.js';

/** An agent's URL ends in a slash, and some clients add a second one before a REST path. */
export const REST_BASE_PATH = 'a2a/:slug{/}';

/** Includes the form media type, which curl sends by default, and an absent header. */
const JSON_CONTENT_TYPE_PATTERN = /json|form-urlencoded|^$/i;

export type AgentRequest = Request<{ slug: string }>;

/** Returns the `A2A-Version` of a request, from its header or its query string (A2A §3.6.1). */
export function getRequestedVersion(request: Request): string | undefined {
  const version = request.headers['a2a-version'] ?? request.query['A2A-Version'];
  return typeof version === 'string' ? version : undefined;
}

/**
 * Parses the body as JSON, regardless of its `Content-Type`.
 *
 * @throws ContentTypeNotSupportedError if the body is not JSON and declares another media type.
 */
export function readBody(request: Request, env: Environment): Promise<unknown> {
  return readJsonBody(request, env).catch((error: unknown) => {
    const declaresJson = JSON_CONTENT_TYPE_PATTERN.test(request.headers['content-type'] ?? '');
    if (declaresJson || !(error instanceof MalformedRequestError)) throw error;
    throw new ContentTypeNotSupportedError(`Send application/json. ${error.message}`);
  });
}

/** Creates the A2A context, and sets the response header that lists the activated extensions. */
export function createHttpContext(
  agentContext: AgentRequestContext,
  version: ProtocolVersion,
  request: Request,
  response: Response,
): A2aRequestContext {
  const context = createA2aContext(agentContext, version, request.headers);
  if (context.extensions.length > 0) {
    response.setHeader(EXTENSIONS_HEADER[version], context.extensions.join(','));
  }
  return context;
}
