import { getErrorMessage } from '../common/error-utils.js';
import type { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { readBytes, sendRequest } from '../infrastructure/outbound-http/request.js';
import type { Part } from '../protocol/types.js';
import type { Utterance } from '../sdk/generation.js';
import type { Turn } from '../sdk/turn.js';

const DOWNLOAD_TIMEOUT_MS = 60_000;

/** Stores a downloaded file for the task's later runs, by which time its URL may have expired. */
export type FileCache = Pick<Turn, 'signal' | 'remember' | 'recall'>;

/** Maps a URL part to its inline part. Every request of a run repeats the same part objects. */
const inlinedParts = new WeakMap<Part, Part>();

/**
 * Replaces the file URLs in user messages with the files' bytes. The URLs must resolve to public
 * addresses. A provider never receives a URL, because one that runs inside the private network
 * would fetch it from there.
 *
 * @param maxBytes The limit on the total size of the files that this call downloads.
 */
export async function inlineFileUrls(
  transcript: Utterance[],
  outboundHttp: OutboundHttpService,
  maxBytes: number,
  fileCache: FileCache,
): Promise<Utterance[]> {
  let remainingBytes = maxBytes;
  const inlinePart = async (part: Part): Promise<Part> => {
    if (part.url === undefined) return part;
    // This is a journal key, so its format must not change.
    const cacheKey = `file ${part.url}`;
    const cachedFile = await fileCache.recall<Part>(cacheKey);
    if (cachedFile) return cachedFile;
    const url = new URL(part.url);
    try {
      if (!/^https?:$/.test(url.protocol))
        throw new Error(`only http and https URLs are supported, not ${url.protocol}`);
      const { statusCode, headers, body } = await sendRequest(outboundHttp, url, {
        signal: AbortSignal.any([fileCache.signal, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]),
        trusted: false,
      });
      const bytes = await readBytes(body, remainingBytes);
      if (statusCode !== 200) throw new Error(`HTTP ${statusCode}`);
      remainingBytes -= bytes.length;
      const mediaType = part.mediaType ?? headers['content-type']?.toString();
      const file = { raw: bytes.toString('base64'), filename: part.filename, mediaType };
      await fileCache.remember(cacheKey, file);
      return file;
    } catch (error) {
      const reason =
        error instanceof RangeError
          ? `the files exceed BATON_MAX_REQUEST_BYTES (${maxBytes} bytes)`
          : getErrorMessage(error);
      throw new Error(
        `The file at ${url.host}${url.pathname.slice(0, 200)} was not read: ${reason}`,
        { cause: error },
      );
    }
  };

  const result: Utterance[] = [];
  for (const utterance of transcript) {
    if (utterance.role !== 'user') {
      result.push(utterance);
      continue;
    }
    const parts: Part[] = [];
    for (const part of utterance.parts) {
      const inlined = inlinedParts.get(part) ?? (await inlinePart(part));
      if (inlined !== part) inlinedParts.set(part, inlined);
      parts.push(inlined);
    }
    result.push({ role: 'user', parts });
  }
  return result;
}
