import * as sdk from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { Injectable } from '@nestjs/common';
import { toSdkResponse } from '../../../protocol/sdk-converters.js';
import type { StreamResponse, Task } from '../../../protocol/types.js';
import { PROTOCOL_VERSIONS } from '../../../protocol/versions.js';
import {
  type Operation,
  type OperationResult,
  RequestHandlerService,
} from '../request-handler.service.js';
import type { SdkCall } from './sdk-call.js';

/**
 * The SDK's transports check every agent's requests against one card, so this card allows
 * everything. `RequestHandlerService` checks the capabilities of the actual agent.
 */
const PERMISSIVE_CARD = sdk.AgentCard.fromJSON({
  capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true },
  supportedInterfaces: ['JSONRPC', 'HTTP+JSON', 'GRPC'].flatMap((protocolBinding) =>
    PROTOCOL_VERSIONS.map((protocolVersion) => ({ protocolBinding, protocolVersion })),
  ),
});

type SdkEventStream = AsyncGenerator<sdk.StreamResponse, void, undefined>;

/**
 * Adapts `RequestHandlerService` to the SDK's gRPC and A2A 0.3 transports, which use typed objects.
 * A typed request without message parts is already valid protobuf JSON, so it is not converted.
 */
@Injectable()
export class SdkHandlerService implements A2ARequestHandler {
  constructor(private readonly requestHandler: RequestHandlerService) {}

  getAgentCard(): Promise<sdk.AgentCard> {
    return Promise.resolve(PERMISSIVE_CARD);
  }

  async getAuthenticatedExtendedAgentCard(
    _request: unknown,
    sdkContext: ServerCallContext,
  ): Promise<sdk.AgentCard> {
    return sdk.AgentCard.fromJSON(
      await this.executeOperation('GetExtendedAgentCard', {}, sdkContext),
    );
  }

  async sendMessage(
    request: sdk.SendMessageRequest,
    sdkContext: ServerCallContext,
  ): Promise<sdk.Message | sdk.Task> {
    const result = await this.executeOperation(
      'SendMessage',
      sdk.SendMessageRequest.toJSON(request),
      sdkContext,
    );
    return encodeResponse(result, sdkContext).payload?.value as sdk.Message | sdk.Task;
  }

  sendMessageStream(
    request: sdk.SendMessageRequest,
    sdkContext: ServerCallContext,
  ): SdkEventStream {
    return this.streamOperation(
      'SendStreamingMessage',
      sdk.SendMessageRequest.toJSON(request),
      sdkContext,
    );
  }

  resubscribe(request: sdk.SubscribeToTaskRequest, sdkContext: ServerCallContext): SdkEventStream {
    return this.streamOperation('SubscribeToTask', request, sdkContext);
  }

  async getTask(request: sdk.GetTaskRequest, sdkContext: ServerCallContext): Promise<sdk.Task> {
    return toSdkTaskResponse(
      await this.executeOperation('GetTask', request, sdkContext),
      sdkContext,
    );
  }

  async cancelTask(
    request: sdk.CancelTaskRequest,
    sdkContext: ServerCallContext,
  ): Promise<sdk.Task> {
    return toSdkTaskResponse(
      await this.executeOperation('CancelTask', request, sdkContext),
      sdkContext,
    );
  }

  async listTasks(
    request: sdk.ListTasksRequest,
    sdkContext: ServerCallContext,
  ): Promise<sdk.ListTasksResponse> {
    const page = await this.executeOperation('ListTasks', request, sdkContext);
    return { ...page, tasks: page.tasks.map((task) => toSdkTaskResponse(task, sdkContext)) };
  }

  async createTaskPushNotificationConfig(
    request: sdk.TaskPushNotificationConfig,
    sdkContext: ServerCallContext,
  ): Promise<sdk.TaskPushNotificationConfig> {
    const config = await this.executeOperation(
      'CreateTaskPushNotificationConfig',
      request,
      sdkContext,
    );
    return sdk.TaskPushNotificationConfig.fromJSON(config);
  }

  async getTaskPushNotificationConfig(
    request: sdk.GetTaskPushNotificationConfigRequest,
    sdkContext: ServerCallContext,
  ): Promise<sdk.TaskPushNotificationConfig> {
    const config = await this.executeOperation(
      'GetTaskPushNotificationConfig',
      request,
      sdkContext,
    );
    return sdk.TaskPushNotificationConfig.fromJSON(config);
  }

  async listTaskPushNotificationConfigs(
    request: sdk.ListTaskPushNotificationConfigsRequest,
    sdkContext: ServerCallContext,
  ): Promise<sdk.ListTaskPushNotificationConfigsResponse> {
    const page = await this.executeOperation(
      'ListTaskPushNotificationConfigs',
      request,
      sdkContext,
    );
    return sdk.ListTaskPushNotificationConfigsResponse.fromJSON(page);
  }

  async deleteTaskPushNotificationConfig(
    request: sdk.DeleteTaskPushNotificationConfigRequest,
    sdkContext: ServerCallContext,
  ): Promise<void> {
    await this.executeOperation('DeleteTaskPushNotificationConfig', request, sdkContext);
  }

  private async executeOperation<Name extends Operation>(
    name: Name,
    params: unknown,
    sdkContext: ServerCallContext,
  ): Promise<OperationResult<Name>> {
    const sdkCall = getSdkCall(sdkContext);
    sdkCall.isDecoded = true;
    try {
      sdkCall.options.prepareParams?.(params as Record<string, unknown>);
      return await this.requestHandler.executeOperation(name, sdkCall.context, params);
    } catch (error) {
      throw sdkCall.recordError(error);
    }
  }

  private async *streamOperation(
    name: 'SendStreamingMessage' | 'SubscribeToTask',
    params: unknown,
    sdkContext: ServerCallContext,
  ): SdkEventStream {
    const sdkCall = getSdkCall(sdkContext);
    const stream = await this.executeOperation(name, params, sdkContext);
    const throwSdkError = (error: unknown) => {
      throw sdkCall.recordError(error);
    };
    while (true) {
      const frames = await stream.readFrames().catch(throwSdkError);
      if (!frames) return;
      for (const frame of frames) {
        sdkCall.currentFrame = frame;
        sdkCall.isLastFrame = stream.isDone && frame === frames.at(-1);
        yield encodeResponse(frame.response, sdkContext);
        await sdkCall.options.waitForDrain?.();
      }
    }
  }
}

function getSdkCall(sdkContext: ServerCallContext): SdkCall {
  return sdkContext.user as SdkCall;
}

function encodeResponse(
  response: StreamResponse,
  sdkContext: ServerCallContext,
): sdk.StreamResponse {
  return toSdkResponse(getSdkCall(sdkContext).options.transformResponse?.(response) ?? response);
}

function toSdkTaskResponse(task: Task, sdkContext: ServerCallContext): sdk.Task {
  return encodeResponse({ task }, sdkContext).payload?.value as sdk.Task;
}
