import { Extensions } from '@a2a-js/sdk';
import type { IncomingHttpHeaders } from 'node:http';

/** Returns the URIs of the A2A extensions that a request asks for, in either version's header. */
export function parseExtensionsHeader(headers: IncomingHttpHeaders): string[] {
  const header = headers['a2a-extensions'] ?? headers['x-a2a-extensions'];
  return Extensions.parseServiceParameter(header?.toString());
}
