import { Injectable } from '@nestjs/common';
import { randomUUIDv7 } from 'node:crypto';
import type { Revision } from '../agents/revision.js';
import { PayloadTooLargeError, ValidationError } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { Settings } from '../infrastructure/config/settings.js';
import { TaskQueueService } from '../scheduling/task-queue.service.js';
import { buildNewTask, type NewTask } from '../tasks/new-task.js';
import { parseEventRows, parseTaskRow, type StoredTask } from '../tasks/stored-task.js';
import { createTaskNotFoundError } from '../tasks/task-errors.js';
import { TaskEventBus } from '../tasks/task-event-bus.service.js';
import { createMessageEvent, type TaskEvent, type TaskIdentity } from '../tasks/task-event.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';
import { TaskRepository } from '../tasks/task.repository.js';
import { type WebhookConfig, WebhookConfigService } from '../webhooks/webhook-config.service.js';
import { assertAwaitingInput, assertQuestionOpen, assertSenderMayReply } from './reply-checks.js';
import type { AcceptedMessage, Submission } from './submission.js';

interface Commit {
  /** Commits the message, with a lease for this process if `leased`. */
  execute(leased: boolean): Promise<StoredTask | undefined>;
  /** The agent gets a copy, so that changes to its input do not reach the sender's response. */
  copyEvents(): TaskEvent[];
}

/** Commits a message that `MessagingService` has checked, and only then dispatches its task. */
@Injectable()
export class TaskSubmissionService {
  constructor(
    private readonly tasks: TaskRepository,
    private readonly taskWriter: TaskWriteRepository,
    private readonly eventBus: TaskEventBus,
    private readonly queue: TaskQueueService,
    private readonly webhookConfigs: WebhookConfigService,
    private readonly settings: Settings,
  ) {}

  /** A message that was accepted before is not stored again: the result has its existing task. */
  async commitMessage(revision: Revision, submission: Submission): Promise<AcceptedMessage> {
    const { taskId } = submission.message;
    for (;;) {
      const committed = await (taskId
        ? this.appendReply(revision, submission, taskId)
        : this.createTask(revision, submission));
      const accepted = committed ?? (await this.findResent(submission));
      if (accepted) return accepted;
    }
  }

  /** Like `findAccepted`. A resent message may come with another webhook, which is then saved. */
  async findResent(submission: Submission): Promise<AcceptedMessage | undefined> {
    const accepted = await this.findAccepted(submission);
    const webhookConfig = accepted && getWebhookConfig(submission, accepted.task);
    try {
      if (webhookConfig) await this.webhookConfigs.save(accepted.task, webhookConfig);
      return accepted;
    } catch (error) {
      accepted?.subscription?.close();
      throw error;
    }
  }

  /** Finds the task that has already accepted the message with this key. */
  async findAccepted({
    scope,
    messageKey,
    blocking,
  }: Pick<Submission, 'scope' | 'messageKey' | 'blocking'>): Promise<AcceptedMessage | undefined> {
    const task = messageKey ? await this.tasks.findByMessageKey(scope, messageKey) : undefined;
    return task && { task, subscription: blocking ? this.eventBus.subscribe(task) : undefined };
  }

  /** @returns `undefined` if the message was accepted before. */
  private createTask(
    revision: Revision,
    submission: Submission,
  ): Promise<AcceptedMessage | undefined> {
    const { scope, message, request, blocking, messageKey } = submission;
    const identity = { id: randomUUIDv7(), contextId: message.contextId || randomUUIDv7() };
    const event = createMessageEvent(identity, message, request);
    const newTask = buildNewTask(identity, scope, revision.id, event, {
      visibleToCaller: !blocking,
      contextIdGenerated: !message.contextId,
      messageKey,
    });
    this.assertTaskSize(newTask.task.bytes);
    return this.dispatchTask(revision, submission, {
      copyEvents: () => parseJson(newTask.events) as TaskEvent[],
      execute: async (leased) => {
        newTask.leased = leased;
        if (leased) newTask.task.epoch++;
        return (await this.insertTask(submission, newTask)) ? newTask.task : undefined;
      },
    });
  }

  private insertTask(submission: Submission, newTask: NewTask): Promise<boolean> {
    if (submission.insertTask) return submission.insertTask(newTask);
    const webhookConfig = getWebhookConfig(submission, newTask.task);
    return webhookConfig
      ? this.webhookConfigs.createTask(newTask, webhookConfig)
      : this.taskWriter.create(newTask);
  }

  /** @returns `undefined` if the message was accepted before, or the task changed concurrently. */
  private async appendReply(
    revision: Revision,
    submission: Submission,
    taskId: string,
  ): Promise<AcceptedMessage | undefined> {
    const { scope, message, request, messageKey } = submission;
    const row = await this.tasks.findRow(scope, taskId);
    if (!row) throw createTaskNotFoundError(taskId);
    const task = parseTaskRow(row);
    if (message.contextId && message.contextId !== task.contextId) {
      throw ValidationError.forField('message.contextId', `is not the context of task ${taskId}`);
    }
    assertSenderMayReply(task, request);
    const isResent = task.events.some(
      (event) => event.type === 'message' && event.message.messageId === message.messageId,
    );
    if (isResent && messageKey && (await this.tasks.findByMessageKey(scope, messageKey))) {
      return undefined;
    }
    assertAwaitingInput(task);
    assertQuestionOpen(task, message);

    const event = createMessageEvent(task, message, request);
    const events = JSON.stringify([event]);
    this.assertTaskSize(task.bytes + Buffer.byteLength(events));
    return this.dispatchTask(revision, submission, {
      copyEvents: () => [...parseEventRows(row.events), ...(parseJson(events) as TaskEvent[])],
      execute: (leased) => {
        const options = { events, messageKey, next: leased ? 'lease' : 'queue' } as const;
        const webhookConfig = getWebhookConfig(submission, task);
        return webhookConfig
          ? this.webhookConfigs.appendReply(task, event, options, webhookConfig)
          : this.taskWriter.appendReply(task, event, options);
      },
    });
  }

  /** Runs the task inline if the sender is blocking and a slot is free. Otherwise enqueues it. */
  private async dispatchTask(
    revision: Revision,
    { blocking, inlineExecutor }: Submission,
    commit: Commit,
  ): Promise<AcceptedMessage | undefined> {
    const { execution, concurrency } = revision.definition;
    const allowsInline = execution !== 'queue' && concurrency === undefined;
    const runsInline = blocking && allowsInline && inlineExecutor?.tryAcquireSlot() === true;
    // The subscription must exist before the run publishes its first event.
    const accepting = commit.execute(runsInline).then(
      (task) =>
        task && {
          task,
          subscription: blocking ? this.eventBus.subscribe(task, true) : undefined,
        },
    );
    if (runsInline) {
      // A failed commit is reported to the sender, not to the executor.
      const claim = () =>
        accepting
          .then((accepted) => accepted && { ...accepted.task, events: commit.copyEvents() })
          .catch(() => undefined);
      void inlineExecutor.run(claim, revision);
    }
    const accepted = await accepting;
    if (accepted && !runsInline)
      void this.queue.enqueue(accepted.task, { isMergeable: allowsInline });
    return accepted;
  }

  private assertTaskSize(byteCount: number): void {
    const limit = this.settings.env.BATON_MAX_TASK_BYTES;
    if (byteCount <= limit) return;
    throw new PayloadTooLargeError(
      'task-too-large',
      `The task would be over ${limit} bytes (BATON_MAX_TASK_BYTES).`,
    );
  }
}

function getWebhookConfig(
  { webhook, request }: Submission,
  task: TaskIdentity,
): WebhookConfig | undefined {
  return (
    webhook && { id: webhook.getConfigId(task), target: webhook.target, version: request.version }
  );
}
