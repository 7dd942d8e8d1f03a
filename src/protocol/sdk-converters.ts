/** Converts between the JSON wire format and the objects of `@a2a-js/sdk`. */
import * as sdk from '@a2a-js/sdk';
import { randomUUID } from 'node:crypto';
import type { State } from './states.js';
import type { Artifact, Message, Metadata, StreamResponse, Task } from './types.js';

export function toSdkMessage(message: Message): sdk.Message {
  const converted = sdk.Message.fromJSON(message);
  restoreNullData(converted);
  return converted;
}

export function toSdkTask(task: Task): sdk.Task {
  const converted = sdk.Task.fromJSON(task);
  listPartContainers({ $case: 'task', value: converted }).forEach(restoreNullData);
  return converted;
}

/** Converts a response for the SDK's encoders of A2A 0.3 and of gRPC, which gets no `bigint`. */
export function toSdkResponse(response: StreamResponse): sdk.StreamResponse {
  const converted = sdk.StreamResponse.fromJSON(response);
  for (const container of listPartContainers(converted.payload)) {
    restoreNullData(container);
    wrapBigIntData(container);
  }
  return converted;
}

type PartContainer = { parts: sdk.Part[] } | undefined;

function listPartContainers(payload: sdk.StreamResponse['payload']): PartContainer[] {
  switch (payload?.$case) {
    case 'task':
      return [payload.value.status?.message, ...payload.value.history, ...payload.value.artifacts];
    case 'statusUpdate':
      return [payload.value.status?.message];
    case 'artifactUpdate':
      return [payload.value.artifact];
    default:
      return [payload?.value];
  }
}

/** In A2A 0.3, `data` is an object. The SDK wraps any other value like this, but rejects a `bigint`. */
export function wrapBigIntData(container: PartContainer): void {
  for (const part of container?.parts ?? []) {
    if (part.content?.$case !== 'data' || typeof part.content.value !== 'bigint') continue;
    part.content = { $case: 'data', value: { value: part.content.value } };
    part.metadata = { ...part.metadata, data_part_compat: true };
  }
}

/** Restores `data: null`, which the SDK parses as a part without content. */
function restoreNullData(container: PartContainer): void {
  for (const part of container?.parts ?? []) part.content ??= { $case: 'data', value: null };
}

export function fromSdkStatus(status: sdk.TaskStatus | undefined): {
  state?: State;
  message?: Message;
} {
  return {
    state: status?.state ? (sdk.taskStateToJSON(status.state) as State) : undefined,
    message: status?.message && fromSdkMessage(status.message),
  };
}

/**
 * Defaults `messageId` and `role`. The SDK's types require every field, but executors in plain
 * JavaScript omit some, and the SDK's server accepts that.
 */
export function fromSdkMessage(message: sdk.Message): Message {
  restoreNullData(message);
  const messageId = message.messageId || randomUUID();
  return sdk.Message.toJSON({
    ...message,
    messageId,
    role: message.role || sdk.Role.ROLE_AGENT,
  }) as Message;
}

export function fromSdkArtifact(artifact: sdk.Artifact | undefined): Artifact {
  restoreNullData(artifact);
  return (artifact && sdk.Artifact.toJSON(artifact)) as Artifact;
}

export function omitIfEmpty(metadata: Metadata | undefined): Metadata | undefined {
  return metadata && Object.keys(metadata).length > 0 ? metadata : undefined;
}
