import type { ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';

/** The part of a response that reports when it closes. gRPC calls implement it too. */
export interface ClosableResponse {
  readonly closed: boolean;
  on(event: 'close', listener: () => void): unknown;
}

/** Calls `listener` when the response has closed, at once if it already has. */
export function onResponseClose(response: ClosableResponse, listener: () => void): void {
  if (response.closed) listener();
  else response.on('close', listener);
}

export function setHeaders(response: ServerResponse, headers: Record<string, string> = {}): void {
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
}

/**
 * @returns A promise for the next `drain` or `close`, or `undefined` if there is no backpressure.
 */
export function waitForDrain(stream: Writable): Promise<void> | undefined {
  if (!stream.writableNeedDrain || stream.closed) return undefined;
  return new Promise((resolve) => {
    const onDrainOrClose = () => {
      stream.off('drain', onDrainOrClose).off('close', onDrainOrClose);
      resolve();
    };
    stream.on('drain', onDrainOrClose).on('close', onDrainOrClose);
  });
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  contentType = 'application/json',
): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'Content-Type': contentType,
    'Content-Length': Buffer.byteLength(text),
  });
  response.end(text);
}
