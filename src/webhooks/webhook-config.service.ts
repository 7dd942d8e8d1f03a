import { Injectable } from '@nestjs/common';
import { Batcher } from '../common/batcher.js';
import { ValidationError } from '../common/errors.js';
import { Settings } from '../infrastructure/config/settings.js';
import { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import {
  DatabaseService,
  type StatementExecutor,
} from '../infrastructure/database/database.service.js';
import { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import type { NewTask } from '../tasks/new-task.js';
import type { StoredTask } from '../tasks/stored-task.js';
import type { MessageEvent } from '../tasks/task-event.js';
import {
  MAX_BATCH_BYTES,
  type ReplyOptions,
  TaskWriteRepository,
} from '../tasks/task-write.repository.js';
import { DELETE_WEBHOOK } from './sql/delete-webhook.sql.js';
import { LIST_WEBHOOKS } from './sql/list-webhooks.sql.js';
import { type NewWebhook, saveWebhooks } from './sql/save-webhooks.sql.js';
import { WebhookQueueService } from './webhook-queue.service.js';
import { getTargetAssociatedData, type PushConfig, type WebhookTarget } from './webhook-target.js';

export interface WebhookConfig {
  /** The id that the caller knows the config by. */
  id: string;
  target: WebhookTarget;
  /** The A2A version of the payloads. */
  version: string;
}

interface TaskWithWebhook {
  newTask: NewTask;
  webhook: NewWebhook;
}

/**
 * Manages a task's push notification configs. It checks no scope: its methods take a `StoredTask`,
 * which a caller can get only from a scoped read.
 */
@Injectable()
export class WebhookConfigService {
  private readonly saveBatcher = new Batcher((batch: NewWebhook[]) => this.saveBatch(batch), {
    maxItems: 200,
  });
  private readonly createBatcher = new Batcher(
    (batch: TaskWithWebhook[]) => this.createTasks(batch),
    {
      maxItems: 200,
      maxWeight: MAX_BATCH_BYTES,
      getWeight: ({ newTask }) => newTask.events.length,
    },
  );

  constructor(
    private readonly database: DatabaseService,
    private readonly encryption: EncryptionService,
    private readonly outboundHttp: OutboundHttpService,
    private readonly taskWriter: TaskWriteRepository,
    private readonly queue: WebhookQueueService,
    private readonly settings: Settings,
  ) {}

  /**
   * @param field The path of `url` in the request, for the error message.
   * @throws ValidationError if outbound requests to `url` are not allowed.
   */
  async assertUrlAllowed(url: string, field: string): Promise<void> {
    const violation = await this.outboundHttp.checkDestination(new URL(url));
    if (violation) throw ValidationError.forField(field, violation);
  }

  /**
   * Creates or replaces a config. A new config's first delivery is the task as of `task.seq`.
   *
   * @throws ValidationError if the task already has `BATON_MAX_WEBHOOKS` other configs.
   */
  async save(task: StoredTask, config: WebhookConfig): Promise<PushConfig> {
    const isSaved = await this.saveBatcher.add(this.buildWebhook(task, config));
    if (!isSaved) throw this.createLimitError();
    this.queue.enqueueDelivery(task.id);
    const { url, token, authentication } = config.target;
    return { id: config.id, taskId: task.id, url, token, authentication };
  }

  /** Like `TaskWriteRepository.create`, and saves `config` in the same commit. */
  async createTask(newTask: NewTask, config: WebhookConfig): Promise<boolean> {
    const webhook = this.buildWebhook(newTask.task, config);
    const isCreated = await this.createBatcher.add({ newTask, webhook });
    if (isCreated) this.queue.enqueueDelivery(newTask.task.id);
    return isCreated;
  }

  /** Like `TaskWriteRepository.appendReply`, and saves `config` in the same commit. */
  async appendReply(
    task: StoredTask,
    event: MessageEvent,
    options: ReplyOptions,
    config: WebhookConfig,
  ): Promise<StoredTask | undefined> {
    const updatedTask = await this.taskWriter.appendReply(
      task,
      event,
      options,
      async (transaction, { seq }) => {
        const webhook = this.buildWebhook({ ...task, seq, events: [event] }, config);
        const [isSaved] = await this.insertWebhooks(transaction, [webhook]);
        if (!isSaved) throw this.createLimitError();
      },
    );
    if (updatedTask) this.queue.enqueueDelivery(task.id);
    return updatedTask;
  }

  /** Lists the task's configs with their decrypted credentials, oldest first. */
  async list({ id: taskId }: StoredTask): Promise<PushConfig[]> {
    const rows = await this.database.read<{ id: string; target: string }>(LIST_WEBHOOKS, [taskId]);
    return rows.map(({ id, target }) => ({
      id,
      taskId,
      ...(this.encryption.decrypt(target, getTargetAssociatedData(taskId)) as WebhookTarget),
    }));
  }

  /** Does nothing if the task has no such config. */
  async delete(task: StoredTask, configId: string): Promise<void> {
    await this.database.write(DELETE_WEBHOOK, [task.id, configId]);
  }

  /** `saveWebhooks` accepts one config for each task, so any other batch is saved sequentially. */
  private async saveBatch(batch: NewWebhook[]): Promise<boolean[]> {
    const taskCount = new Set(batch.map(({ task }) => task.id)).size;
    if (taskCount === batch.length) return this.insertWebhooks(this.database, batch);
    const results: boolean[] = [];
    for (const webhook of batch) results.push(...(await this.saveBatch([webhook])));
    return results;
  }

  private createTasks(batch: TaskWithWebhook[]): Promise<boolean[]> {
    return this.database.runTransaction(async (transaction) => {
      const newTasks = batch.map(({ newTask }) => newTask);
      const created = await this.taskWriter.createInTransaction(transaction, newTasks);
      const webhooks = batch.filter((_, index) => created[index]).map(({ webhook }) => webhook);
      await this.insertWebhooks(transaction, webhooks);
      return created;
    });
  }

  private insertWebhooks(executor: StatementExecutor, webhooks: NewWebhook[]): Promise<boolean[]> {
    const { BATON_LEASE_MS, BATON_MAX_WEBHOOKS } = this.settings.env;
    return saveWebhooks(executor, webhooks, BATON_LEASE_MS, BATON_MAX_WEBHOOKS);
  }

  private buildWebhook(task: StoredTask, { id, version, target }: WebhookConfig): NewWebhook {
    const { url, token, authentication } = target;
    const associatedData = getTargetAssociatedData(task.id);
    const encryptedTarget = this.encryption.encrypt({ url, token, authentication }, associatedData);
    return { task, configId: id, version, origin: new URL(url).origin, target: encryptedTarget };
  }

  private createLimitError(): ValidationError {
    const limit = this.settings.env.BATON_MAX_WEBHOOKS;
    return ValidationError.forField(
      'taskId',
      `already has ${limit} push notification configs (BATON_MAX_WEBHOOKS)`,
    );
  }
}
