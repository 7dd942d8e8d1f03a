import * as sdk from '@a2a-js/sdk';
import { hash } from 'node:crypto';
import { getTraceHeaders } from '../../infrastructure/telemetry/tracing.js';
import { toSdkMessage } from '../../protocol/sdk-converters.js';
import type { Metadata } from '../../protocol/types.js';
import { EXTENSIONS_HEADER } from '../../protocol/versions.js';
import type { Turn } from '../../sdk/turn.js';
import type { RemoteAgentClient, RemoteRequestOptions } from './remote-agent-client.js';
import { findRelatedState, type RemoteTaskState } from './remote-task-state.js';

export function buildRequestOptions(
  { caller, latest, signal }: Turn,
  { config, imported }: RemoteAgentClient,
): RemoteRequestOptions {
  const headers: RemoteRequestOptions['headers'] = getTraceHeaders();
  if (latest.extensions.length > 0)
    headers[EXTENSIONS_HEADER[imported.interface.protocolVersion]] = latest.extensions.join();
  if (caller && config.forwardIdentity) {
    headers['Baton-Caller-Id'] = encodeURIComponent(caller.id);
    headers['Baton-Caller-Name'] = encodeURIComponent(caller.name);
  }
  return { headers, signal };
}

/**
 * Translates the IDs in the caller's message to the remote agent's. The `messageId` is derived from
 * the task and the turn, so it is the same in a resend and never collides between callers.
 */
export async function buildSendRequest(
  turn: Turn,
  state: RemoteTaskState,
  isStreaming: boolean,
): Promise<sdk.SendMessageRequest> {
  const { message, metadata, acceptedOutputModes } = turn.latest;
  const references = await Promise.all(
    message.referenceTaskIds?.map((id) => findRelatedState(turn, id, state.url)) ?? [],
  );
  const configuration = { acceptedOutputModes, returnImmediately: !isStreaming };
  const request = sdk.SendMessageRequest.fromJSON({ metadata, configuration });
  request.message = Object.assign(toSdkMessage(message), {
    messageId: hash('sha256', `${turn.taskId} ${turn.number}`).slice(0, 32),
    taskId: state.taskId ?? '',
    contextId: state.contextId ?? '',
    metadata: replaceInReplyTo(message.metadata, state.question?.messageId),
    referenceTaskIds: references.flatMap((reference) => reference?.taskId ?? []),
  });
  return request;
}

/** The caller's `inReplyTo` names a message of Baton's task, which the remote agent may not have. */
function replaceInReplyTo(
  metadata: Metadata | undefined,
  inReplyTo?: string,
): Metadata | undefined {
  return (inReplyTo ?? metadata?.inReplyTo) === undefined ? metadata : { ...metadata, inReplyTo };
}
