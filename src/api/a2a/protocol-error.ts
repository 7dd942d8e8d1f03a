import {
  A2AError,
  ContentTypeNotSupportedError,
  ExtensionSupportRequiredError,
  RequestMalformedError,
  restStatusFor,
  TaskNotCancelableError,
  TaskNotFoundError,
  toJsonRpcError,
  toRestErrorBody,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { ErrorCategory, ErrorCode } from '../../common/error-codes.js';
import { ApplicationError, ValidationError } from '../../common/errors.js';
import { reportInternalError } from '../../common/logger.js';
import { HTTP_STATUS, toApplicationError } from '../../infrastructure/http/http-errors.js';
import { JSON_RPC_ERROR_CODES, JSON_RPC_INTERNAL_ERROR } from '../json-rpc-error-codes.js';

/** An error with everything that any A2A binding needs to send it. */
export interface ProtocolErrorResponse extends Error {
  details: object[];
  /** The JSON-RPC error code. */
  code: number;
  httpStatus: number;
  /** The name of the gRPC status, such as `NOT_FOUND`. */
  grpcStatus: string;
  /** Proxies and HTTP clients must see it, so JSON-RPC too responds with `httpStatus`, not 200. */
  isTransportError: boolean;
  headers?: Record<string, string>;
}

/** The conditions for which A2A defines a specific error. */
const A2A_ERRORS: Partial<Record<ErrorCode, new (message: string) => A2AError>> = {
  'task-not-found': TaskNotFoundError,
  'task-not-cancelable': TaskNotCancelableError,
  'task-not-awaiting-input': UnsupportedOperationError,
  'task-finished': UnsupportedOperationError,
  'question-not-open': UnsupportedOperationError,
  'task-is-child': UnsupportedOperationError,
  'agent-disabled': UnsupportedOperationError,
  'extended-card-not-supported': UnsupportedOperationError,
  'extension-required': ExtensionSupportRequiredError,
  'media-type-not-supported': ContentTypeNotSupportedError,
};

const GRPC_STATUS: Record<ErrorCategory, string> = {
  invalid: 'INVALID_ARGUMENT',
  malformed: 'INVALID_ARGUMENT',
  'too-large': 'RESOURCE_EXHAUSTED',
  unauthenticated: 'UNAUTHENTICATED',
  forbidden: 'PERMISSION_DENIED',
  'not-found': 'NOT_FOUND',
  conflict: 'ABORTED',
  'rate-limited': 'RESOURCE_EXHAUSTED',
  unavailable: 'UNAVAILABLE',
};

class TranslatedError extends Error {}

/** Translates any thrown value. The result may be rethrown, and is then not logged again. */
export function toProtocolError(error: unknown): ProtocolErrorResponse {
  return (
    error instanceof TranslatedError
      ? error
      : Object.assign(new TranslatedError(), describeError(error))
  ) as ProtocolErrorResponse;
}

/** @returns The A2A SDK's error for a thrown value, if the protocol defines one for it. */
export function toA2aError(error: unknown): A2AError | undefined {
  if (error instanceof A2AError) return error;
  if (!(error instanceof ApplicationError)) return undefined;
  const ErrorClass = A2A_ERRORS[(error as ApplicationError).code];
  return ErrorClass && new ErrorClass(error.message);
}

function describeError(error: unknown): Omit<ProtocolErrorResponse, 'name'> {
  const a2aError = toA2aError(error);
  if (a2aError) {
    const httpStatus = restStatusFor(a2aError);
    const { status: grpcStatus, message, details } = toRestErrorBody(a2aError, httpStatus).error;
    const { code } = toJsonRpcError(a2aError);
    return { message, details, code, httpStatus, grpcStatus, isTransportError: false };
  }

  const applicationError = toApplicationError(error);
  if (!applicationError) {
    return {
      message: reportInternalError(error),
      details: [],
      code: JSON_RPC_INTERNAL_ERROR,
      httpStatus: 500,
      grpcStatus: 'INTERNAL',
      isTransportError: true,
    };
  }

  const { category, message, headers } = applicationError;
  const httpStatus = HTTP_STATUS[category];
  const details: object[] = httpStatus === 400 ? [new RequestMalformedError().toErrorInfo()] : [];
  if (applicationError instanceof ValidationError && applicationError.violations.length > 0) {
    details.push({
      '@type': 'type.googleapis.com/google.rpc.BadRequest',
      fieldViolations: applicationError.violations,
    });
  }
  return {
    message,
    details,
    headers,
    httpStatus,
    code: JSON_RPC_ERROR_CODES[category],
    grpcStatus: GRPC_STATUS[category],
    isTransportError: httpStatus !== 400,
  };
}
