import { ProtocolError, SdkHttpError } from '@modelcontextprotocol/client';
import { getErrorMessage } from '../common/error-utils.js';
import { classifyNetworkError } from '../common/network-errors.js';

/** A restarted server rejects the old session with 404 or, contrary to the specification, 400. */
export function isUnknownSessionError(error: unknown): boolean {
  if (!(error instanceof SdkHttpError)) return false;
  return (
    error.status === 404 ||
    (error.status === 400 && /session|not initialized/i.test(getErrorMessage(error)))
  );
}

/** Whether the server rejected the request or never received it. */
export function isDefiniteFailure(error: unknown): boolean {
  return (
    error instanceof ProtocolError ||
    (error instanceof SdkHttpError && error.status < 500) ||
    classifyNetworkError(error) === 'not-sent'
  );
}
