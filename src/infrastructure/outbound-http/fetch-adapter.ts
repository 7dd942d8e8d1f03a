import type { Readable } from 'node:stream';
import { getTraceHeaders } from '../telemetry/tracing.js';
import type { OutboundHttpService } from './outbound-http.service.js';
import { ResponseTooLargeError } from './request.js';

/** The `Response` constructor rejects a body with these statuses. */
const NULL_BODY_STATUSES = [204, 205, 304];

interface ResponseBodyOptions {
  maxBytes: number;
  onChunk?: () => void;
  /** Called if reading the body fails or it exceeds `maxBytes`, but not if it is canceled. */
  onError?: (error: unknown) => void;
}

/**
 * Implements `fetch` for a URL that an admin configured, so its address is not checked. It follows
 * no redirects, so credentials are never sent to another URL. A request body must be a string.
 */
export async function fetchTrusted(
  outboundHttp: OutboundHttpService,
  input: string | URL | Request,
  init: RequestInit = {},
  bodyOptions: ResponseBodyOptions,
): Promise<Response> {
  const url = new URL(input instanceof Request ? input.url : input);
  const options = {
    method: init.method ?? 'GET',
    headers: [...new Headers(init.headers), ...Object.entries(getTraceHeaders())].flat(),
    body: init.body as string,
    signal: init.signal,
  };
  const response = await outboundHttp.request(url, options, true);
  const { statusCode: status, body } = response;
  const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  if (NULL_BODY_STATUSES.includes(status)) {
    await body.dump();
    return new Response(null, { status, headers });
  }
  return new Response(toWebStream(body, bodyOptions), { status, headers });
}

function toWebStream(
  body: Readable,
  { maxBytes, onChunk, onError }: ResponseBodyOptions,
): ReadableStream<Uint8Array> {
  // The iterator reports errors. The listener keeps one between reads from being uncaught.
  body.on('error', () => {});
  const chunks = body[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
  let byteCount = 0;
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      try {
        const chunk = await chunks.next();
        if (chunk.done) return controller.close();
        byteCount += chunk.value.length;
        if (byteCount > maxBytes) throw new ResponseTooLargeError(maxBytes);
        onChunk?.();
        controller.enqueue(chunk.value);
      } catch (error) {
        if (!body.destroyed || body.errored) onError?.(error);
        body.destroy();
        throw error;
      }
    },
    cancel() {
      body.destroy();
    },
  });
}
