import { ExpressAdapter } from '@nestjs/platform-express';
import type { Express } from 'express';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { observeRequest } from '../telemetry/request-telemetry.js';

/** Longer than the 60 s after which common load balancers close an idle connection. */
const KEEP_ALIVE_TIMEOUT_MS = 65_000;

/**
 * Express replaces the prototype of every request and response, which makes V8 run all of Node's
 * HTTP code on its slow path. This adapter constructs them with Express's prototypes, so that the
 * replacement is a no-op.
 */
export class HttpAdapter extends ExpressAdapter {
  override initHttpServer(): void {
    const app = this.getInstance<Express>().disable('x-powered-by');
    class Request extends IncomingMessage {}
    class Response extends ServerResponse<Request> {}
    app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
    app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];
    const options = {
      IncomingMessage: Request,
      ServerResponse: Response,
      keepAliveTimeout: KEEP_ALIVE_TIMEOUT_MS,
    };
    this.setHttpServer(createServer(options as object, observeRequest).on('request', app));
  }
}
