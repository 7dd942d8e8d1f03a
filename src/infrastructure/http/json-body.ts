import type { Request } from 'express';
import getRawBody, { type RawBodyError } from 'raw-body';
import { getErrorMessage } from '../../common/error-utils.js';
import {
  ApplicationError,
  MalformedRequestError,
  PayloadTooLargeError,
  UnavailableError,
  ValidationError,
} from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { withTimeout } from '../../common/timeout.js';
import type { Environment } from '../config/environment.js';

const utf8Decoder = new TextDecoder('utf-8', { fatal: true });

/** A smaller body uses less memory than its connection does, so it needs no reservation. */
const LARGE_BODY_BYTES = 256 * 1024;
const RESERVATION_TIMEOUT_MS = 10_000;
let reservedBytes = 0;

/**
 * Reserves memory for a large body before it is read. The reservation ends when the response closes
 * or after `RESERVATION_TIMEOUT_MS`, so that a slow sender or a long task cannot hold it.
 *
 * @throws UnavailableError if the reservations would exceed `BATON_MAX_PENDING_BYTES`.
 */
function reserveMemory(request: Request, env: Environment): void {
  const bytes = Number(request.headers['content-length']);
  const needsReservation = bytes >= LARGE_BODY_BYTES && bytes <= env.BATON_MAX_REQUEST_BYTES;
  if (!needsReservation) return;
  if (reservedBytes > 0 && reservedBytes + bytes > env.BATON_MAX_PENDING_BYTES) {
    request.resume();
    throw new UnavailableError(
      'node-overloaded',
      'Too many large requests are in progress (BATON_MAX_PENDING_BYTES).',
    );
  }
  reservedBytes += bytes;
  const responseClosed = new Promise((resolve) => request.res?.once('close', resolve));
  void withTimeout(responseClosed, RESERVATION_TIMEOUT_MS, () => {}).then(() => {
    reservedBytes -= bytes;
  });
}

/**
 * Reads and parses a JSON body.
 *
 * @returns `undefined` for an empty body.
 * @throws ApplicationError if the body is malformed or exceeds a limit in `env`.
 */
export async function readJsonBody(request: Request, env: Environment): Promise<unknown> {
  const limit = env.BATON_MAX_REQUEST_BYTES;
  reserveMemory(request, env);
  try {
    const bytes = await getRawBody(request, { limit, length: request.headers['content-length'] });
    if (bytes.length === 0) return undefined;
    const text = utf8Decoder.decode(bytes);
    assertJsonDepth(text, env);
    return parseJson(text);
  } catch (error) {
    if (error instanceof ApplicationError) throw error;
    if (error instanceof RangeError) throw ValidationError.forField('body', error.message);
    if ((error as RawBodyError).type !== 'entity.too.large') {
      throw new MalformedRequestError(`The body is not JSON in UTF-8: ${getErrorMessage(error)}`);
    }
    // A client that is still sending would otherwise get a connection reset, not the response.
    request.resume();
    throw new PayloadTooLargeError(
      'request-too-large',
      `The request is over ${limit} bytes (BATON_MAX_REQUEST_BYTES).`,
    );
  }
}

/**
 * Scans the text before it is parsed, because parsing megabytes of `[` is the cost to avoid.
 *
 * @throws ValidationError if the nesting exceeds `BATON_MAX_JSON_DEPTH`.
 */
export function assertJsonDepth(json: string, { BATON_MAX_JSON_DEPTH: limit }: Environment): void {
  let depth = 0;
  for (let index = 0; index < json.length; index++) {
    const char = json[index];
    if (char === '"') {
      index = findClosingQuote(json, index);
    } else if (char === '}' || char === ']') {
      depth--;
    } else if (char === '{' || char === '[') {
      depth++;
      if (depth > limit) {
        throw new ValidationError(`JSON nesting is deeper than ${limit} (BATON_MAX_JSON_DEPTH).`);
      }
    }
  }
}

/** @returns The index of the next unescaped quote, or `json.length` if there is none. */
function findClosingQuote(json: string, openingIndex: number): number {
  let index = json.indexOf('"', openingIndex + 1);
  while (index !== -1) {
    let backslashCount = 0;
    while (json[index - backslashCount - 1] === '\\') backslashCount++;
    if (backslashCount % 2 === 0) return index;
    index = json.indexOf('"', index + 1);
  }
  return json.length;
}
