import { APICallError } from '@ai-sdk/provider';
import { addJitter, getBackoffMs, parseRetryAfter } from '../common/backoff.js';
import { getErrorCode, getErrorMessage } from '../common/error-utils.js';
import { isObject } from '../common/is-object.js';
import { classifyNetworkError } from '../common/network-errors.js';
import type { ModelSettings } from '../connections/connection-kinds.js';
import { findSecretValues, redactSecrets } from '../infrastructure/outbound-http/credentials.js';

const RETRY_BACKOFF = { initialMs: 500, maxMs: 30_000, jitter: 0.25 };
/** A provider that requests a longer delay is treated as out of service. */
const MAX_RETRY_AFTER_MS = 120_000;
const MAX_REASON_LENGTH = 1000;

/** The values of `type` that mark an error event within a stream as transient. */
const TRANSIENT_ERROR_TYPES = ['overloaded_error', 'api_error', 'rate_limit_error', 'server_error'];
/** A provider may quote both ends of an API key that it rejects, as in `sk-ab***yz`. */
const MASKED_KEY = /[\w-]+\*{3,}[\w-]*/g;

export const INCOMPLETE_STREAM_MESSAGE = 'the response stream was cut short';

/** A model failed, after any retries. The message contains no secret. */
export class ModelError extends Error {
  /** Agents see this name, and it is stored with recorded errors. */
  override readonly name = 'ModelFailure';
}

/** The provider sent no data for the model's `timeoutMs`. */
export class IdleTimeoutError extends Error {}

export class ContentFilterError extends Error {}

/**
 * Computes the delay before a failed request is repeated.
 *
 * @param retryCount The number of retries so far.
 * @returns The delay in milliseconds, or `undefined` if the request should not be repeated.
 */
export function getRetryDelayMs(error: unknown, retryCount: number): number | undefined {
  if (!isTransientError(error)) return undefined;
  const headers = APICallError.isInstance(error) ? error.responseHeaders : undefined;
  const retryAfterMs =
    Number(headers?.['retry-after-ms']) || parseRetryAfter(headers?.['retry-after']);
  if (retryAfterMs > MAX_RETRY_AFTER_MS) return undefined;
  return retryAfterMs > 0
    ? addJitter(retryAfterMs, RETRY_BACKOFF.jitter)
    : getBackoffMs(RETRY_BACKOFF, retryCount);
}

/** Only a `ContentFilterError` is kept as the `cause`, because other errors may contain secrets. */
export function toModelError(slug: string, settings: ModelSettings, error: unknown): ModelError {
  const secrets = [settings.apiKey ?? undefined, ...findSecretValues(settings.headers)];
  const reason = redactSecrets(describeError(error), secrets)
    .replace(MASKED_KEY, '[secret]')
    .slice(0, MAX_REASON_LENGTH)
    .replace(/\.?\s*$/, '.');
  return new ModelError(
    `The model "${slug}" failed: ${reason}`,
    error instanceof ContentFilterError ? { cause: error } : undefined,
  );
}

/** Whether the provider reported `error`, as an HTTP status or as an event within its stream. */
export function isProviderError(error: unknown): boolean {
  if (APICallError.isInstance(error)) return (error.statusCode ?? 0) >= 300;
  return isObject(error) && !(error instanceof Error);
}

function isTransientError(error: unknown): boolean {
  if (APICallError.isInstance(error))
    return error.isRetryable && !error.responseBody?.includes('insufficient_quota');
  if (error instanceof IdleTimeoutError || classifyNetworkError(error)) return true;
  // An error event within a stream is a plain object. The OpenAI and Anthropic providers set its
  // `isRetryable`; the OpenAI-compatible provider passes the server's object on unchanged.
  return (
    isObject(error) &&
    (error.isRetryable === true || TRANSIENT_ERROR_TYPES.includes(String(error.type)))
  );
}

/** The result may contain secrets. */
function describeError(error: unknown): string {
  if (APICallError.isInstance(error) && error.statusCode && error.statusCode >= 300)
    return `HTTP ${error.statusCode}: ${error.message || error.responseBody}`;
  if (error instanceof Error) {
    const cause = error.cause instanceof Error ? error.cause : error;
    const isIncomplete =
      getErrorCode(cause) === 'UND_ERR_SOCKET' || cause.message.includes('without a finish reason');
    return isIncomplete ? INCOMPLETE_STREAM_MESSAGE : getErrorMessage(cause);
  }
  if (!isObject(error)) return getErrorMessage(error);
  return typeof error.message === 'string'
    ? error.message
    : describeError(error.error ?? getErrorMessage(error));
}
