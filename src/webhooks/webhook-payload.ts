import { V03PushNotificationSerializer } from '@a2a-js/sdk/compat/v0_3/server';
import { toSdkResponse } from '../protocol/sdk-converters.js';
import { State } from '../protocol/states.js';
import type { StreamResponse } from '../protocol/types.js';
import type { TaskEvent } from '../tasks/task-event.js';
import { getDirectReply, projectTask, toStreamUpdate } from '../tasks/task-projection.js';
import type { ClaimedWebhook } from './claimed-webhook.js';

export interface WebhookPayload {
  body: string;
  contentType: string;
}

/** Consecutive events of a task's log. */
export interface LogSlice {
  /** The sequence number before the first of `events`: 0 if the slice starts at the beginning. */
  afterSeq: number;
  events: TaskEvent[];
}

/** A direct reply is the event after the caller's first message. */
const DIRECT_REPLY_SEQ = 2;

const legacySerializer = new V03PushNotificationSerializer();

/** Whether the event's payload is the full task instead of an update. */
export function isSentAsFullTask({ version }: ClaimedWebhook, event: TaskEvent): boolean {
  return version === '0.3' && event.type !== 'chunk';
}

/**
 * Builds the payload for event `seq`. In A2A 1.0, a webhook receives the same responses as a stream.
 * In 0.3, a payload is the full task, so there is one for each status and none for a chunk.
 *
 * @param log Must contain the event, and start at the beginning if the payload is the full task.
 * @returns `undefined` if the event is not sent to this webhook.
 */
export function buildPayload(
  webhook: ClaimedWebhook,
  seq: number,
  log: LogSlice,
): WebhookPayload | undefined {
  const response = buildStreamResponse(webhook, seq, log);
  if (!response) return undefined;
  if (webhook.version === '0.3') return legacySerializer.serialize(toSdkResponse(response));
  return { body: JSON.stringify(response), contentType: 'application/a2a+json' };
}

function buildStreamResponse(
  { taskId: id, contextId, firstSeq, visibleToCaller, version }: ClaimedWebhook,
  seq: number,
  { afterSeq, events }: LogSlice,
): StreamResponse | undefined {
  const event = events[seq - afterSeq - 1];
  if (!event) return undefined;
  const directReply = visibleToCaller || afterSeq > 0 ? undefined : getDirectReply(events);
  if (directReply) return seq === DIRECT_REPLY_SEQ ? { message: directReply } : undefined;

  const buildFullTask = () => ({ task: projectTask({ id, contextId }, events.slice(0, seq)) });
  if (seq === firstSeq) return buildFullTask();
  if (isEmptySubmittedStatus(event)) return undefined;
  if (version !== '0.3') return toStreamUpdate({ id, contextId }, event);
  return event.type === 'chunk' ? undefined : buildFullTask();
}

function isEmptySubmittedStatus(event: TaskEvent): boolean {
  return (
    event.type === 'status' && event.state === State.submitted && !event.message && !event.metadata
  );
}
