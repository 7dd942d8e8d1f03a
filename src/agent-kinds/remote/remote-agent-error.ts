import { A2AError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import { status as GrpcStatus } from '@grpc/grpc-js';
import { getErrorMessage } from '../../common/error-utils.js';
import { classifyNetworkError } from '../../common/network-errors.js';
import { HttpStatusError } from './transport.js';

/**
 * - `not-sent`: the request certainly had no effect, and may succeed later.
 * - `outcome-unknown`: the remote agent may or may not have received the request.
 * - `unauthorized`: it rejected the credentials.
 * - `task-not-found`: it does not have the task.
 * - `permanent`: it returned another error or an invalid response, or can never be reached.
 */
type RemoteErrorKind =
  'not-sent' | 'outcome-unknown' | 'unauthorized' | 'task-not-found' | 'permanent';

/** A request to a remote agent failed. The message contains no credentials. */
export class RemoteAgentError extends Error {
  constructor(
    readonly kind: RemoteErrorKind,
    message: string,
  ) {
    super(message);
  }

  get isTransient(): boolean {
    return this.kind === 'not-sent' || this.kind === 'outcome-unknown';
  }
}

const GRPC_CONNECT_FAILED = /No connection established|Name resolution failed/;

/** Classifies an error that one of the A2A SDK's transports threw. */
export function classifyRemoteError(error: unknown): RemoteErrorKind {
  if (error instanceof HttpStatusError) return classifyHttpStatus(error.status);
  const cause = (error as Error | undefined)?.cause;
  if (error instanceof TaskNotFoundError || cause instanceof TaskNotFoundError)
    return 'task-not-found';
  if (error instanceof A2AError || cause) {
    const status = (cause as { code?: unknown } | undefined)?.code;
    return classifyGrpcStatus(status, getErrorMessage(error));
  }
  return classifyNetworkError(error) ?? 'permanent';
}

function classifyHttpStatus(status: number): RemoteErrorKind {
  switch (status) {
    case 401:
      return 'unauthorized';
    case 403:
      return 'permanent';
    case 429:
      return 'not-sent';
    default:
      return 'outcome-unknown';
  }
}

function classifyGrpcStatus(status: unknown, message: string): RemoteErrorKind {
  switch (status) {
    case GrpcStatus.UNAVAILABLE:
      return GRPC_CONNECT_FAILED.test(message) ? 'not-sent' : 'outcome-unknown';
    case GrpcStatus.CANCELLED:
    case GrpcStatus.DEADLINE_EXCEEDED:
      return 'outcome-unknown';
    case GrpcStatus.UNAUTHENTICATED:
      return 'unauthorized';
    case GrpcStatus.NOT_FOUND:
      return 'task-not-found';
    default:
      return 'permanent';
  }
}
