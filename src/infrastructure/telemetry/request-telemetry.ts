import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { logger } from '../../common/logger.js';
import { metrics } from './metrics.js';
import { getTraceId, parseTraceparent } from './tracing.js';

const REQUEST_ID_PATTERN = /^[\w.:-]{1,64}$/;

/**
 * Returns the `X-Request-Id`. If it is absent or invalid, a new id is first stored in `headers`.
 */
export function ensureRequestId(headers: IncomingHttpHeaders): string {
  const header = headers['x-request-id'];
  if (typeof header === 'string' && REQUEST_ID_PATTERN.test(header)) return header;
  const requestId = randomUUID();
  headers['x-request-id'] = requestId;
  return requestId;
}

/**
 * Sets the response's `X-Request-Id`, and counts and logs the request when the response finishes.
 */
export function observeRequest(request: IncomingMessage, response: ServerResponse): void {
  const { method, url = '', headers } = request;
  const requestId = ensureRequestId(headers);
  const startTimeMs = performance.now();
  response.setHeader('X-Request-Id', requestId).on('finish', () => {
    const { statusCode: status } = response;
    metrics.requests.inc({ status });
    const level = status === 500 ? 'warn' : 'debug';
    if (!logger.isLevelEnabled(level)) return;
    const traceId = getTraceId(parseTraceparent(headers.traceparent));
    const ms = Math.round(performance.now() - startTimeMs);
    // The query string is omitted, because it may contain user input or an authorization code.
    logger[level]({ requestId, traceId, method, path: url.split('?')[0], status, ms }, 'Request');
  });
}
