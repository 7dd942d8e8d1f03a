import type { Message } from '../protocol/types.js';
import type { EffectiveLimits } from '../rate-limits/effective-limits.js';
import type { NewTask } from '../tasks/new-task.js';
import type { StoredTask, TaskScope } from '../tasks/stored-task.js';
import type { RequestInfo, TaskIdentity } from '../tasks/task-event.js';
import type { TaskSubscription } from '../tasks/task-subscription.js';
import type { WebhookTarget } from '../webhooks/webhook-target.js';
import type { InlineExecutor } from './inline-executor.js';

export interface InlineWebhook {
  target: WebhookTarget;
  /** The path of `target.url` in the request, for error messages. */
  urlField: string;
  getConfigId(task: TaskIdentity): string;
}

/** A message on its way to a task, from a caller, a parent task or a retry. */
export interface Submission<Blocking extends boolean = boolean> {
  scope: TaskScope;
  /** Starts a new task, unless it has a `taskId`. */
  message: Message;
  request: RequestInfo;
  /** The sender waits for the outcome. Otherwise the task is visible to it at once. */
  blocking: Blocking;
  /** Identifies a resent message. Without a key, the message is new each time. */
  messageKey: string | undefined;
  /** A new task counts toward `unfinishedTasks` of these limits. A child task has none. */
  limits?: EffectiveLimits;
  /** Runs the task without a job if the sender is blocking and a slot is free. */
  inlineExecutor?: InlineExecutor;
  /** The sender's own checks. They run after those of the agent, and before the quota. */
  validate?(): void;
  /** A webhook to register on the task, in the same commit as the message. */
  webhook?: InlineWebhook;
  /** Replaces the batched insert of a new task, to commit other changes together with it. */
  insertTask?(newTask: NewTask): Promise<boolean>;
}

/** A committed message. A blocking sender must close `subscription`. */
export interface AcceptedMessage<Blocking extends boolean = boolean> {
  task: StoredTask;
  subscription: Blocking extends true ? TaskSubscription : undefined;
}
