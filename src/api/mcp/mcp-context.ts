import type { Request, Response } from 'express';
import type { RequestContext } from '../../auth/request-context.js';

/** An authenticated request to `/mcp`. It names its agent later, by a tool or a resource. */
export interface McpRequestContext extends RequestContext {
  request: Request;
  response: Response;
}
