import type { State } from '../protocol/states.js';
import type { TaskScope } from '../tasks/stored-task.js';
import type { WebhookEntity, WebhookState } from './webhook.entity.js';

type ClaimedProperty =
  | 'id'
  | 'taskId'
  | 'version'
  | 'origin'
  | 'target'
  | 'firstSeq'
  | 'seq'
  | 'epoch'
  | 'failures'
  | 'traceparent';

/** A webhook that this worker has leased, with its task's columns at the time of the claim. */
export interface ClaimedWebhook extends Pick<WebhookEntity, ClaimedProperty>, TaskScope {
  /** The time since the first of `failures`, or 0 if there is none. */
  failingMs: number;
  contextId: string;
  taskState: State;
  visibleToCaller: boolean;
  /** The sequence number of the task's latest event. */
  headSeq: number;
}

export interface DeliveryAttempt {
  /** The sequence number of the event that was sent. */
  seq: number;
  /** The HTTP status, if the receiver responded. */
  status?: number;
  /** Set if the delivery failed. */
  error?: string;
  /** The `Retry-After` header of a failed delivery. It is not stored. */
  retryAfter?: string;
}

export interface DeliveryProgress {
  /** The sequence number of the last event that was delivered or skipped. */
  seq: number;
  attempt?: DeliveryAttempt;
  /** Default: `active`. */
  state?: WebhookState;
  /** If set, releases the lease and defers the next claim by this long. Otherwise it is renewed. */
  releaseDelayMs?: number;
}
