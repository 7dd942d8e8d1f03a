import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { RequestMalformedError } from '@a2a-js/sdk/errors';
import { Injectable } from '@nestjs/common';
import type { ServerResponse } from 'node:http';
import { isObject } from '../../../common/is-object.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { sendJson, waitForDrain } from '../../../infrastructure/http/responses.js';
import type { A2aRequestContext } from '../a2a-context.js';
import { toProtocolError } from '../protocol-error.js';
import { SdkCall } from '../sdk-transport/sdk-call.js';
import { SdkHandlerService } from '../sdk-transport/sdk-handler.service.js';
import { type JsonRpcRequest, toJsonRpcErrorResponse, toJsonRpcResult } from './json-rpc.js';
import { formatEvent, sendEventStream } from './server-sent-events.js';

const STREAMING_METHODS = ['message/stream', 'tasks/resubscribe'];

/**
 * The JSON-RPC binding of A2A 0.3. The SDK converts parameters and results; this service writes
 * the envelope, the errors and the event stream.
 */
@Injectable()
export class LegacyJsonRpcService {
  private readonly transport: LegacyJsonRpcTransportHandler;

  constructor(
    sdkHandler: SdkHandlerService,
    private readonly settings: Settings,
  ) {
    this.transport = new LegacyJsonRpcTransportHandler(sdkHandler);
  }

  /** Throws only if nothing has been written to `response`. */
  async handleRequest(
    context: A2aRequestContext,
    request: JsonRpcRequest,
    response: ServerResponse,
  ): Promise<void> {
    const { id, method } = request;
    const sdkCall = new SdkCall(context, { transport: 'jsonrpc' });
    const results = this.executeRequest(request, sdkCall);
    let nextResult = results.next();
    if (!STREAMING_METHODS.includes(method)) {
      return sendJson(response, 200, toJsonRpcResult(id, (await nextResult).value));
    }

    // A 0.3 client that requested a stream reads a protocol error only as an event of that stream.
    await nextResult.catch((error: unknown) => {
      if (toProtocolError(error).isTransportError) throw error;
    });
    const writeNextEvent = async () => {
      const { done, value } = await nextResult;
      if (done) return false;
      const event = sdkCall.isFinalStatusUpdate ? { ...(value as object), final: true } : value;
      const text = formatEvent(sdkCall.currentFrame?.id, toJsonRpcResult(id, event));
      if (!response.write(text)) await waitForDrain(response);
      nextResult = results.next();
      return true;
    };
    const encodeError = (error: unknown) => toJsonRpcErrorResponse(id, toProtocolError(error));
    void sendEventStream(
      response,
      this.settings.env.BATON_HEARTBEAT_MS,
      writeNextEvent,
      encodeError,
    );
  }

  /** Yields the result of a unary method, or each event of a streaming method. */
  private async *executeRequest(
    { method, params }: JsonRpcRequest,
    sdkCall: SdkCall,
  ): AsyncGenerator<unknown, void> {
    // In A2A 0.3, `blocking` defaults to true. The SDK defaults it to false in a `configuration`.
    if (isObject(params) && isObject(params.configuration)) params.configuration.blocking ??= true;
    try {
      const sdkResponse = await this.transport.handle(
        { jsonrpc: '2.0', method, params },
        sdkCall.toServerCallContext(),
      );
      if (Symbol.asyncIterator in sdkResponse) {
        for await (const event of sdkResponse) yield (event as { result: unknown }).result;
      } else if ('error' in sdkResponse) {
        const { message } = sdkResponse.error as { message: string };
        throw sdkCall.isDecoded
          ? new Error(message)
          : new RequestMalformedError(`params: ${message}`);
      } else {
        yield sdkResponse.result;
      }
    } catch (error) {
      throw sdkCall.error ?? toProtocolError(error);
    }
  }
}
