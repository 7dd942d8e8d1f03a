import { LegacyA2AService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import * as grpc from '@grpc/grpc-js';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { promisify } from 'node:util';
import { getErrorMessage } from '../../../common/error-utils.js';
import { MalformedRequestError } from '../../../common/errors.js';
import { formatAuthority } from '../../../common/hosts.js';
import { withTimeout } from '../../../common/timeout.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { toListenError } from '../../../infrastructure/http/ports.js';
import {
  RESPONSE_FLUSH_TIMEOUT_MS,
  ShutdownService,
} from '../../../infrastructure/lifecycle/shutdown.service.js';
import { rejectProtoKey } from '../../../protocol/grpc-loss.js';
import { GrpcBindingService } from './grpc-binding.service.js';

/** Serves the gRPC services of A2A 1.0 and 0.3 on `GRPC_PORT`. */
@Injectable()
export class GrpcServerService implements OnApplicationShutdown {
  private readonly server: grpc.Server;
  private gracefulShutdown = Promise.resolve();

  constructor(
    grpcBinding: GrpcBindingService,
    shutdown: ShutdownService,
    private readonly settings: Settings,
  ) {
    this.server = new grpc.Server({
      'grpc.max_receive_message_length': settings.env.BATON_MAX_REQUEST_BYTES,
      'grpc.keepalive_time_ms': settings.env.BATON_HEARTBEAT_MS,
      'grpc.enable_channelz': 0,
    });
    this.server.addService(catchDecodeErrors(A2AService), grpcBinding.createService('1.0'));
    this.server.addService(catchDecodeErrors(LegacyA2AService), grpcBinding.createService('0.3'));
    shutdown.onDrain(() => {
      this.gracefulShutdown = new Promise((resolve) => this.server.tryShutdown(() => resolve()));
    });
  }

  async listen(): Promise<void> {
    const { HOST, GRPC_PORT } = this.settings.env;
    const bindAddress = promisify(this.server.bindAsync.bind(this.server));
    const address = formatAuthority(HOST, GRPC_PORT);
    await bindAddress(address, grpc.ServerCredentials.createInsecure()).catch((error: unknown) => {
      throw toListenError('GRPC_PORT', HOST, GRPC_PORT, error);
    });
  }

  onApplicationShutdown(): Promise<void> {
    return withTimeout(this.gracefulShutdown, RESPONSE_FLUSH_TIMEOUT_MS, () =>
      this.server.forceShutdown(),
    );
  }
}

/**
 * grpc-js reports a request that it cannot decode as `INTERNAL`. The returned definition decodes
 * such a request to a `MalformedRequestError`, which the binding reports as `INVALID_ARGUMENT`.
 */
function catchDecodeErrors(service: grpc.ServiceDefinition): grpc.ServiceDefinition {
  const methods = Object.entries(service).map(([name, method]) => {
    const decodeRequest = rejectProtoKey<unknown>(method.requestDeserialize);
    const requestDeserialize = (bytes: Buffer): unknown => {
      try {
        return decodeRequest(bytes);
      } catch (error) {
        return new MalformedRequestError(
          `The request cannot be decoded: ${getErrorMessage(error)}`,
        );
      }
    };
    return [name, { ...method, requestDeserialize }] as const;
  });
  return Object.fromEntries(methods);
}
