import { SendMessageRequest, StreamResponse } from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/client';
import * as currentGrpc from '@a2a-js/sdk/client/grpc';
import * as legacy from 'a2a-sdk-0.3/client';
import * as legacyGrpc from 'a2a-sdk-0.3/client/grpc';
import { randomUUID } from 'node:crypto';
import { buildMessage } from './a2a-client.js';

export const BINDINGS = ['JSONRPC', 'HTTP+JSON', 'GRPC'];

function createClient(sdk, grpc, url, key, binding, headers) {
  const transports = {
    JSONRPC: new sdk.JsonRpcTransportFactory(),
    'HTTP+JSON': new sdk.RestTransportFactory(),
    GRPC: new grpc.GrpcTransportFactory(),
  };
  const credentials = key && { Authorization: `Bearer ${key}` };
  const interceptor = {
    async before(call) {
      const serviceParameters = { ...credentials, ...headers, ...call.options?.serviceParameters };
      call.options = { ...call.options, serviceParameters };
    },
    async after() {},
  };
  const options = {
    transports: [transports[binding]],
    clientConfig: { interceptors: [interceptor] },
  };
  return new sdk.ClientFactory(options).createFromUrl(url);
}

/** Creates a client of the official SDK from the card at `url`, restricted to one of `BINDINGS`. */
export const createSdkClient = (url, key, binding = 'JSONRPC', headers = {}) =>
  createClient(current, currentGrpc, url, key, binding, headers);

/** Creates a client of release 0.3 of the SDK. Takes the parameters of `createSdkClient`. */
export const createLegacySdkClient = (url, key, binding = 'JSONRPC', headers = {}) =>
  createClient(legacy, legacyGrpc, url, key, binding, headers);

/** Builds a send request for `createSdkClient`. `content` and `fields` are as for `buildMessage`. */
export function buildSendRequest(content, fields, configuration) {
  return SendMessageRequest.fromJSON({ message: buildMessage(content, fields), configuration });
}

/** Builds a send request for `createLegacySdkClient`. `content` is a text or an array of parts. */
export function buildLegacySendRequest(content, fields, configuration) {
  const parts = typeof content === 'string' ? [{ kind: 'text', text: content }] : content;
  return {
    message: { kind: 'message', messageId: randomUUID(), role: 'user', parts, ...fields },
    configuration,
  };
}

/** Reads an SDK client's stream to its end. @returns The events as wire JSON. */
export async function collectEvents(stream) {
  return (await Array.fromAsync(stream)).map((event) => StreamResponse.toJSON(event));
}
