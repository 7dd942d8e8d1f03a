import { reportInternalError } from '../../common/logger.js';
import { HTTP_STATUS, toApplicationError } from '../../infrastructure/http/http-errors.js';
import { JSON_RPC_ERROR_CODES, JSON_RPC_INTERNAL_ERROR } from '../json-rpc-error-codes.js';

export interface McpErrorResponse {
  /** The JSON-RPC error code. */
  code: number;
  message: string;
  httpStatus: number;
  headers?: Record<string, string>;
}

/** Translates any thrown value. An internal error is logged, and its message is not disclosed. */
export function toMcpError(error: unknown): McpErrorResponse {
  const applicationError = toApplicationError(error);
  if (!applicationError) {
    return { code: JSON_RPC_INTERNAL_ERROR, message: reportInternalError(error), httpStatus: 500 };
  }
  const { category, message, headers } = applicationError;
  return {
    code: JSON_RPC_ERROR_CODES[category],
    message,
    httpStatus: HTTP_STATUS[category],
    headers,
  };
}
