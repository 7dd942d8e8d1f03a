/**
 * Carries JSON unchanged through the clients of the A2A and MCP SDKs, which have no option for a
 * parser. Their `JSON.parse` rounds large integers, and their zod schemas drop a `__proto__` key.
 * Both are replaced with marker strings in the text that an SDK reads, and restored in its result.
 */
import { randomUUID } from 'node:crypto';
import { parseJson } from '../common/json.js';
import { mapJsonStrings } from './map-json.js';

/** Random, so that no string of a peer is mistaken for a marker. */
const MARKER = `escaped-${randomUUID()}:`;

const MAY_NEED_ESCAPING = /(?:^|[\s:,[])-?(?:\d{16}|[\d.]+[eE])|"__proto__"/;
const TOKEN = /\\.|"(?:__proto__(?="\s*:))?|-?\d[\d.eE+-]*/g;
/** A JSON string never spans lines. The `id` and `retry` fields of server-sent events are not JSON. */
const JSON_LINE = /(?<=^|[\r\n])(?!id:|retry:)[^\r\n]+/g;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

/** @param text Whole lines of a JSON document, of JSON Lines or of server-sent events. */
export function escapeJson(text: string): string {
  return MAY_NEED_ESCAPING.test(text) ? text.replace(JSON_LINE, escapeLine) : text;
}

function escapeLine(line: string): string {
  let isInString = false;
  return line.replace(TOKEN, (token) => {
    if (token.startsWith('"')) {
      isInString = !isInString;
      return isInString && token !== '"' ? `"${MARKER}__proto__` : token;
    }
    return !isInString && isUnsafeNumber(token) ? `"${MARKER}${token}"` : token;
  });
}

function isUnsafeNumber(token: string): boolean {
  return Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER;
}

/**
 * Returns a copy of a value that was parsed from escaped JSON, as `parseJson` would have parsed it.
 *
 * @throws RangeError, naming the field, for a number that cannot be represented.
 */
export function unescapeJson<T>(value: T): T {
  return mapJsonStrings(value, removeMarkers, (text, key) => {
    if (!text.startsWith(MARKER)) return text;
    const field = parseJson(`{${JSON.stringify(removeMarkers(key))}:${removeMarkers(text)}}`);
    return Object.values(field as object)[0] as unknown;
  });
}

/** For a text that quotes escaped JSON, such as an SDK's error message. */
export function removeMarkers(text: string): string {
  return text.replaceAll(MARKER, '');
}

/** Applies `escapeJson` to a stream of UTF-8, whose chunks may end anywhere. */
export class JsonStreamEscaper {
  /** The size of the incomplete line that is being buffered. */
  pendingByteCount = 0;
  private pendingChunks: Uint8Array[] = [];

  /** @returns The lines that `chunk` completes, if any. */
  write(chunk: Uint8Array): string {
    const endIndex = Math.max(chunk.lastIndexOf(LINE_FEED), chunk.lastIndexOf(CARRIAGE_RETURN)) + 1;
    let lines = '';
    if (endIndex > 0) {
      this.pendingChunks.push(chunk.subarray(0, endIndex));
      lines = this.flush();
    }
    this.pendingChunks.push(chunk.subarray(endIndex));
    this.pendingByteCount += chunk.length - endIndex;
    return lines;
  }

  /** @returns The buffered text. Call it at the end of the stream. */
  flush(): string {
    const text = Buffer.concat(this.pendingChunks).toString();
    this.pendingChunks = [];
    this.pendingByteCount = 0;
    return escapeJson(text);
  }
}
