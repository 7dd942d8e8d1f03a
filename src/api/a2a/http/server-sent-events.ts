import type { ServerResponse } from 'node:http';
import { waitForDrain } from '../../../infrastructure/http/responses.js';
import type { TaskStream } from '../../../messaging/task-stream.js';
import type { StreamResponse } from '../../../protocol/types.js';

/** Encoded events are flushed at this many characters, so that backpressure can apply. */
const FLUSH_THRESHOLD_LENGTH = 64 * 1024;

export function formatEvent(id: number | undefined, data: unknown): string {
  return `id: ${id}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Writes a comment line every `intervalMs`, so that proxies do not close an idle stream. */
export function startHeartbeat(response: ServerResponse, intervalMs: number): void {
  if (response.closed) return;
  const timer = setInterval(() => {
    const isIdle = response.headersSent && !response.writableEnded && !response.writableNeedDrain;
    if (isIdle) response.write(': keep-alive\n\n');
  }, intervalMs);
  response.on('close', () => clearInterval(timer));
}

/**
 * Responds with a stream of server-sent events.
 *
 * @param writeNext Writes one or more events. It resolves to false when no more will follow.
 * @param encodeError Converts a rejection of `writeNext` to the data of a final `error` event.
 */
export async function sendEventStream(
  response: ServerResponse,
  heartbeatIntervalMs: number,
  writeNext: () => Promise<boolean>,
  encodeError: (error: unknown) => unknown,
): Promise<void> {
  response.writeHead(200, {
    'Content-Type': 'text/event-stream',
    'Cache-Control': 'no-cache, no-transform',
    'X-Accel-Buffering': 'no',
  });
  startHeartbeat(response, heartbeatIntervalMs);
  try {
    let hasMore = true;
    while (hasMore && !response.closed) hasMore = await writeNext();
  } catch (error) {
    response.write(`event: error\ndata: ${JSON.stringify(encodeError(error))}\n\n`);
  }
  response.end();
}

/**
 * Writes the next batch of frames, with backpressure. Each batch has a separate call, so that an
 * idle stream retains no frames in memory.
 *
 * @returns false if the stream has ended.
 */
export async function writeNextFrames(
  response: ServerResponse,
  stream: TaskStream,
  encodeEvent: (event: StreamResponse) => unknown,
): Promise<boolean> {
  const frames = await stream.readFrames();
  if (!frames) return false;
  let text = '';
  for (const frame of frames) {
    text += formatEvent(frame.id, encodeEvent(frame.response));
    if (frame !== frames.at(-1) && text.length < FLUSH_THRESHOLD_LENGTH) continue;
    if (!response.write(text)) await waitForDrain(response);
    text = '';
  }
  return !stream.isDone;
}
