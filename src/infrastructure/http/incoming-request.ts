import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import proxyAddress from 'proxy-addr';
import type { Environment } from '../config/environment.js';
import type { ClosableResponse } from './responses.js';

/** A request of any protocol, before authentication. An Express request satisfies this type. */
export interface IncomingRequest {
  headers: IncomingHttpHeaders;
  socket: { remoteAddress?: string };
  res?: ClosableResponse;
}

/** Trusts only the `X-Forwarded-For` entries that a proxy in `BATON_TRUSTED_PROXIES` added. */
export function getClientAddress(request: IncomingRequest, env: Environment): string {
  return proxyAddress(request as IncomingMessage, env.BATON_TRUSTED_PROXIES) ?? '';
}
