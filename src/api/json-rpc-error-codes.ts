import type { ErrorCategory } from '../common/error-codes.js';

/** JSON-RPC's code for errors that neither it, A2A nor MCP defines. */
const SERVER_ERROR = -32000;

export const JSON_RPC_INTERNAL_ERROR = -32603;

export const JSON_RPC_ERROR_CODES: Record<ErrorCategory, number> = {
  malformed: -32700,
  'too-large': -32600,
  invalid: -32602,
  unavailable: JSON_RPC_INTERNAL_ERROR,
  unauthenticated: SERVER_ERROR,
  forbidden: SERVER_ERROR,
  'not-found': SERVER_ERROR,
  conflict: SERVER_ERROR,
  'rate-limited': SERVER_ERROR,
};
