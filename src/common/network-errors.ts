import { getErrorCode } from './error-utils.js';

/**
 * - `not-sent`: no connection was established, so the request had no effect.
 * - `outcome-unknown`: the connection failed later, so the peer may have acted on the request.
 */
export type NetworkFailure = 'not-sent' | 'outcome-unknown';

const CONNECT_FAILED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOST|ENETUNREACH|ENETDOWN|UND_ERR_CONNECT_TIMEOUT)/;
const CONNECTION_LOST = /^(ECONN|ENETRESET|EPIPE|ETIMEDOUT|UND_ERR_|HPE_)/;
const HTTP_CLIENT_ERROR = /^(UND_ERR_|HPE_)/;

/**
 * Classifies an error of a socket, of DNS or of the HTTP client. Both classes are transient.
 *
 * @returns `undefined` for any other error.
 */
export function classifyNetworkError(error: unknown): NetworkFailure | undefined {
  const code = getErrorCode(error) ?? '';
  if (CONNECT_FAILED.test(code)) return 'not-sent';
  return CONNECTION_LOST.test(code) ? 'outcome-unknown' : undefined;
}

/** Whether `error` is a transient error of a socket or of DNS, but not one of the HTTP client. */
export function isSocketError(error: unknown): boolean {
  const isNetworkError = classifyNetworkError(error) !== undefined;
  return isNetworkError && !HTTP_CLIENT_ERROR.test(getErrorCode(error) ?? '');
}
