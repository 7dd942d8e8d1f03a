import { isLegacyJsonRpcMethod, legacyJsonRpcToV1Method } from '@a2a-js/sdk/compat/v0_3';
import { A2A_ERROR_CODE, JsonRpcRequestMalformedError } from '@a2a-js/sdk/errors';
import { isObject } from '../../../common/is-object.js';
import type { ProtocolVersion } from '../../../protocol/versions.js';
import type { ProtocolErrorResponse } from '../protocol-error.js';

export type JsonRpcId = string | number | bigint | null;

export interface JsonRpcRequest {
  id: JsonRpcId;
  method: string;
  params: unknown;
}

/** Maps method names from early drafts of A2A and from tutorials to their A2A 0.3 equivalents. */
const METHOD_SUGGESTIONS = new Map([
  ['tasks/send', 'message/send'],
  ['task/send', 'message/send'],
  ['tasks/create', 'message/send'],
  ['messages/send', 'message/send'],
  ['tasks/sendSubscribe', 'message/stream'],
  ['message/sendSubscribe', 'message/stream'],
  ['task/get', 'tasks/get'],
  ['task/cancel', 'tasks/cancel'],
  ['tasks/subscribe', 'tasks/resubscribe'],
  ['tasks/pushNotification/set', 'tasks/pushNotificationConfig/set'],
  ['tasks/pushNotification/get', 'tasks/pushNotificationConfig/get'],
  ['agent/authenticatedExtendedCard', 'agent/getAuthenticatedExtendedCard'],
]);

export function getJsonRpcId(body: unknown): JsonRpcId {
  return isObject(body) && isJsonRpcId(body.id) ? body.id : null;
}

export function parseJsonRpcRequest(body: unknown): JsonRpcRequest {
  if (!isObject(body))
    throw createInvalidRequestError('The body must be one JSON-RPC request object.');
  if (body.jsonrpc !== '2.0') throw createInvalidRequestError('jsonrpc: must be "2.0"');
  if (typeof body.method !== 'string') throw createInvalidRequestError('method: must be a string');
  if (body.id !== undefined && !isJsonRpcId(body.id))
    throw createInvalidRequestError('id: must be a string or a number');
  return { id: getJsonRpcId(body), method: body.method, params: body.params };
}

/** The error's message suggests the method that the caller probably meant. */
export function createMethodNotFoundError(method: string, version: ProtocolVersion): Error {
  const legacyMethod = isLegacyJsonRpcMethod(method) ? method : METHOD_SUGGESTIONS.get(method);
  const currentMethod =
    method === 'tasks/list' ? 'ListTasks' : legacyMethod && legacyJsonRpcToV1Method(legacyMethod);
  const suggestions = [
    ...(currentMethod ? [`${currentMethod} with the header A2A-Version: 1.0`] : []),
    ...(legacyMethod ? [`${legacyMethod} in 0.3`] : []),
  ];
  const advice = suggestions.length > 0 ? ` Use ${suggestions.join(', or ')}.` : '';
  return new JsonRpcRequestMalformedError({
    envelopeCode: A2A_ERROR_CODE.METHOD_NOT_FOUND,
    message: `A2A ${version} has no method ${method}.${advice}`,
  });
}

export function toJsonRpcResult(id: JsonRpcId, result: unknown): object {
  return { jsonrpc: '2.0', id, result };
}

export function toJsonRpcErrorResponse(
  id: JsonRpcId,
  { code, message, details }: ProtocolErrorResponse,
): object {
  const data = details.length > 0 ? details : undefined;
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

function isJsonRpcId(value: unknown): value is JsonRpcId {
  return value === null || ['string', 'number', 'bigint'].includes(typeof value);
}

function createInvalidRequestError(message: string): Error {
  return new JsonRpcRequestMalformedError({
    envelopeCode: A2A_ERROR_CODE.INVALID_REQUEST,
    message,
  });
}
