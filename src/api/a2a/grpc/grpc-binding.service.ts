import { legacyGrpcService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { grpcService } from '@a2a-js/sdk/server/grpc';
import * as grpc from '@grpc/grpc-js';
import { Injectable } from '@nestjs/common';
import type { IncomingHttpHeaders } from 'node:http';
import { AgentAccessService } from '../../../agents/agent-access.service.js';
import { ValidationError } from '../../../common/errors.js';
import { stripIpv6Brackets } from '../../../common/hosts.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { assertJsonDepth } from '../../../infrastructure/http/json-body.js';
import { waitForDrain } from '../../../infrastructure/http/responses.js';
import { describeGrpcLoss } from '../../../protocol/grpc-loss.js';
import type { StreamResponse } from '../../../protocol/types.js';
import { EXTENSIONS_HEADER, type ProtocolVersion } from '../../../protocol/versions.js';
import { createA2aContext } from '../a2a-context.js';
import { toProtocolError } from '../protocol-error.js';
import { SdkCall, toSdkError } from '../sdk-transport/sdk-call.js';
import { SdkHandlerService } from '../sdk-transport/sdk-handler.service.js';
import { requireVersion } from '../version-negotiation.js';
import { GrpcCallState } from './grpc-call-state.js';
import { createSurrogateJoiner } from './surrogate-joiner.js';

/** The metadata key for the agent's slug, if the request has no `tenant`, as in A2A 0.3. */
const AGENT_METADATA_KEY = 'baton-agent';

interface StreamMessage {
  payload: { value: { final?: boolean } };
}

type GrpcCall = grpc.ServerWritableStream<{ tenant?: string }, StreamMessage>;
type GrpcMethod = (grpcCall: GrpcCall, callback?: grpc.sendUnaryData<unknown>) => Promise<void>;

/** The gRPC binding. It wraps the SDK's services, and authorizes each call for its agent first. */
@Injectable()
export class GrpcBindingService {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly sdkHandler: SdkHandlerService,
    private readonly settings: Settings,
  ) {}

  createService(version: ProtocolVersion): grpc.UntypedServiceImplementation {
    const callStates = new WeakMap<object, GrpcCallState>();
    const createSdkService = version === '0.3' ? legacyGrpcService : grpcService;
    const service = createSdkService({
      requestHandler: this.sdkHandler,
      userBuilder: (grpcCall) =>
        this.authorizeCall(
          grpcCall as GrpcCall,
          version,
          callStates.get(grpcCall) as GrpcCallState,
        ),
      contextBuilder: ({ user }) => (user as SdkCall).toServerCallContext(),
    });
    const wrapMethod =
      (method: GrpcMethod): GrpcMethod =>
      async (grpcCall, callback) => {
        const state = new GrpcCallState();
        callStates.set(grpcCall, state);
        grpcCall.once('cancelled', state.close).prependListener('error', state.addTrailers);
        await method(grpcCall, (error, response) => {
          state.addTrailers(error);
          callback?.(error, response);
        }).finally(state.close);
      };
    const methods = Object.entries(service as unknown as Record<string, GrpcMethod>);
    return Object.fromEntries(methods.map(([name, method]) => [name, wrapMethod(method)]));
  }

  private async authorizeCall(
    grpcCall: GrpcCall,
    version: ProtocolVersion,
    state: GrpcCallState,
  ): Promise<SdkCall> {
    const { env } = this.settings;
    const headers = grpcCall.metadata.getMap() as IncomingHttpHeaders;
    const socket = {
      get remoteAddress() {
        return stripIpv6Brackets(grpcCall.getPeer().replace(/:\d+$/, ''));
      },
    };
    try {
      // `GrpcServerService` replaces a request that cannot be decoded with an error.
      if (grpcCall.request instanceof Error) throw grpcCall.request;
      const slug =
        grpcCall.request.tenant ||
        headers[AGENT_METADATA_KEY]?.toString() ||
        env.BATON_DEFAULT_AGENT;
      if (!slug) {
        throw ValidationError.forField(
          'tenant',
          `must name the agent, unless the metadata key ${AGENT_METADATA_KEY} or BATON_DEFAULT_AGENT is set`,
        );
      }
      const agentContext = await this.agentAccess.authorizeAgentRequest(slug, {
        headers,
        socket,
        res: state,
      });
      requireVersion(version, headers['a2a-version']?.toString(), 'This service');
      const context = createA2aContext(agentContext, version, headers);
      const joinSurrogates = createSurrogateJoiner();
      state.sdkCall = new SdkCall(context, {
        transport: 'grpc',
        prepareParams: (params) => {
          assertJsonDepth(JSON.stringify(params), env);
          const loss = describeGrpcLoss(params);
          if (loss) throw new ValidationError(loss);
          // The protobuf schema of A2A 0.3 cannot omit `historyLength`, so 0 means no limit.
          if (version === '0.3' && params.historyLength === 0) delete params.historyLength;
        },
        transformResponse: (response) => {
          assertLosslessResponse(response);
          return joinSurrogates(response);
        },
        waitForDrain: () => waitForDrain(grpcCall),
      });
      if (context.extensions.length > 0) {
        const responseHeaders = { [EXTENSIONS_HEADER[version]]: context.extensions.join(',') };
        grpcCall.sendMetadata(grpc.Metadata.fromHttp2Headers(responseHeaders));
      }
      if (version === '0.3' && 'write' in grpcCall) markFinalStatusUpdate(grpcCall, state.sdkCall);
      return state.sdkCall;
    } catch (error) {
      state.error = toProtocolError(error);
      throw toSdkError(error, state.error, 'grpc');
    }
  }
}

/** The error names the task, because it may be the only response that its caller receives. */
function assertLosslessResponse(response: StreamResponse): void {
  const loss = describeGrpcLoss(response);
  if (!loss) return;
  const subject = 'task' in response ? `Task ${response.task.id}` : 'The response';
  throw new UnsupportedOperationError(`${subject} cannot be sent: ${loss}`);
}

function markFinalStatusUpdate(grpcCall: GrpcCall, sdkCall: SdkCall): void {
  const write = grpcCall.write.bind(grpcCall);
  grpcCall.write = (message: StreamMessage) => {
    if (sdkCall.isFinalStatusUpdate) message.payload.value.final = true;
    return write(message);
  };
}
