import type { Dispatcher } from 'undici';
import { isLoopback } from '../../common/hosts.js';
import type { OutboundHttpService } from './outbound-http.service.js';

const MAX_REDIRECTS = 5;

/** The credentials of a request. They are sent only to the origin of its initial URL. */
export interface RequestAuth {
  headers: Record<string, string>;
  query?: Record<string, string>;
}

interface OutboundRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal | null;
  auth?: RequestAuth;
  /** An admin configured the URL, or one on the same host. Any other URL must be public. */
  trusted: boolean;
}

/** All loopback names and addresses count as one host. */
export function isSameHost(a: URL, b: URL): boolean {
  return a.hostname === b.hostname || (isLoopback(a) && isLoopback(b));
}

/**
 * Sends a request and follows up to `MAX_REDIRECTS` redirects. A GET follows a redirect to any
 * origin, but without `auth`. Other methods follow only a 307 or 308 within the initial origin.
 *
 * @returns The last response, which is a redirect if that was not followed.
 */
export async function sendRequest(
  outboundHttp: OutboundHttpService,
  initialUrl: URL,
  { method = 'GET', headers, body, signal, auth, trusted }: OutboundRequest,
): Promise<Dispatcher.ResponseData> {
  let url = initialUrl;
  for (let redirectCount = 0; ; redirectCount++) {
    const originAuth = url.origin === initialUrl.origin ? auth : undefined;
    const requestUrl = new URL(url);
    for (const [name, value] of Object.entries(originAuth?.query ?? {})) {
      requestUrl.searchParams.set(name, value);
    }
    const response = await outboundHttp.request(
      requestUrl,
      { method, headers: Object.assign({}, headers, originAuth?.headers), body, signal },
      trusted && isSameHost(url, initialUrl),
    );

    const { statusCode } = response;
    const { location } = response.headers;
    const isRedirect = statusCode >= 301 && statusCode <= 308 && typeof location === 'string';
    if (!isRedirect || redirectCount === MAX_REDIRECTS) return response;
    url = new URL(location, url);
    if (method !== 'GET' && (statusCode < 307 || url.origin !== initialUrl.origin)) return response;
    await response.body.dump();
  }
}

export class ResponseTooLargeError extends RangeError {
  constructor(maxBytes: number) {
    super(`the response is over ${maxBytes} bytes`);
  }
}

/** @throws ResponseTooLargeError as soon as `body` exceeds `maxBytes`. */
export async function readBytes(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of body) {
    byteCount += chunk.length;
    if (byteCount > maxBytes) throw new ResponseTooLargeError(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads `body` like `readBytes`, and decodes it as UTF-8. */
export async function readText(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string> {
  return new TextDecoder().decode(await readBytes(body, maxBytes));
}
