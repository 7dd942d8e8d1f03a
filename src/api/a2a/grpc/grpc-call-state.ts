import * as grpc from '@grpc/grpc-js';
import type { ClosableResponse } from '../../../infrastructure/http/responses.js';
import type { ProtocolErrorResponse } from '../protocol-error.js';
import type { SdkCall } from '../sdk-transport/sdk-call.js';

/** The state of a gRPC call that the SDK's service does not track: its close listeners and error. */
export class GrpcCallState implements ClosableResponse {
  /** Set once the call has been authorized. */
  sdkCall?: SdkCall;
  /** Set if the call was rejected before it had an `sdkCall`. */
  error?: ProtocolErrorResponse;
  private closeListeners?: (() => void)[] = [];

  get closed(): boolean {
    return this.closeListeners === undefined;
  }

  on(_event: 'close', listener: () => void): void {
    this.closeListeners?.push(listener);
  }

  readonly close = () => {
    for (const listener of this.closeListeners ?? []) listener();
    this.closeListeners = undefined;
  };

  /** Copies the HTTP headers of the call's error, such as `Retry-After`, to the status's trailers. */
  readonly addTrailers = (status: Partial<grpc.StatusObject> | null) => {
    const headers = (this.error ?? this.sdkCall?.error)?.headers;
    if (status && headers) status.metadata = grpc.Metadata.fromHttp2Headers(headers);
  };
}
