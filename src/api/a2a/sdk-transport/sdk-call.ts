import { A2AError, RequestMalformedError } from '@a2a-js/sdk/errors';
import { GRPC_STATUS_CODE } from '@a2a-js/sdk/errors/grpc';
import { ServerCallContext, type User } from '@a2a-js/sdk/server';
import type { StreamFrame } from '../../../messaging/task-stream.js';
import type { StreamResponse } from '../../../protocol/types.js';
import type { A2aRequestContext } from '../a2a-context.js';
import { type ProtocolErrorResponse, toA2aError, toProtocolError } from '../protocol-error.js';

type Transport = 'jsonrpc' | 'rest' | 'grpc';

/** The behavior that a binding adds to the SDK's transport. */
interface SdkCallOptions {
  transport: Transport;
  /** Validates or mutates the parameters, which are A2A 1.0 JSON, before the operation runs. */
  prepareParams?(params: Record<string, unknown>): void;
  /** Applies to each task, direct reply and stream event before the transport encodes it. */
  transformResponse?(response: StreamResponse): StreamResponse;
  /** Returns a promise if the next event must wait for the caller to read. */
  waitForDrain?(): Promise<void> | undefined;
}

/**
 * The state of one request while an SDK transport handles it. The transport passes it on as the
 * `user` of its `ServerCallContext`.
 */
export class SdkCall implements User {
  /** The frame that the transport is sending. */
  currentFrame?: StreamFrame;
  /** Whether `currentFrame` is the last of its stream. */
  isLastFrame = false;
  /** Whether the transport has decoded the request. An error before that is a client error. */
  isDecoded = false;
  error?: ProtocolErrorResponse;

  constructor(
    readonly context: A2aRequestContext,
    readonly options: SdkCallOptions,
  ) {}

  get isAuthenticated(): boolean {
    return this.context.principal !== undefined;
  }

  get userName(): string {
    return this.context.principal?.id ?? '';
  }

  /** A2A 0.3 requires `final` on a stream's last status update. The SDK omits it at input-required. */
  get isFinalStatusUpdate(): boolean {
    const frame = this.currentFrame;
    return this.isLastFrame && frame !== undefined && 'statusUpdate' in frame.response;
  }

  toServerCallContext(): ServerCallContext {
    return new ServerCallContext({ user: this, requestedVersion: this.context.version });
  }

  /** Stores the translated error for the binding, and returns the one to throw to the transport. */
  recordError(error: unknown): A2AError {
    this.error = toProtocolError(error);
    return toSdkError(error, this.error, this.options.transport);
  }
}

/** Returns an error that an SDK transport sends with the status and message of `protocolError`. */
export function toSdkError(
  error: unknown,
  protocolError: ProtocolErrorResponse,
  transport: Transport,
): A2AError {
  const a2aError = toA2aError(error);
  if (a2aError) return a2aError;
  const { message, httpStatus, grpcStatus, isTransportError } = protocolError;
  if (!isTransportError) return new RequestMalformedError(message);
  const status = GRPC_STATUS_CODE[grpcStatus as keyof typeof GRPC_STATUS_CODE];
  return Object.assign(new A2AError(message), { transport, status, statusCode: httpStatus });
}
