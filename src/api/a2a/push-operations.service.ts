import { PushNotificationNotSupportedError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { getCapabilities } from '../../agents/agent-definition.js';
import { getTaskScope } from '../../agents/agent-request-context.js';
import { ValidationError } from '../../common/errors.js';
import { toPage } from '../../common/pagination.js';
import { TaskService } from '../../messaging/task.service.js';
import { ANONYMOUS_OWNER, type StoredTask } from '../../tasks/stored-task.js';
import { WebhookConfigService } from '../../webhooks/webhook-config.service.js';
import { WebhookSenderService } from '../../webhooks/webhook-sender.service.js';
import type { PushConfig } from '../../webhooks/webhook-target.js';
import type { A2aRequestContext } from './a2a-context.js';
import type { Params } from './params.dto.js';

/** Translates the A2A operations on push notification configs. */
@Injectable()
export class PushOperationsService {
  constructor(
    private readonly webhookConfigs: WebhookConfigService,
    private readonly webhookSender: WebhookSenderService,
    private readonly tasks: TaskService,
  ) {}

  /** In A2A 0.3, a config without an `id` is the task's default config and gets the task's id. */
  async createConfig(
    context: A2aRequestContext,
    config: Params<'createPushConfig'>,
  ): Promise<PushConfig> {
    const task = await this.findTask(context, config.taskId);
    await this.webhookConfigs.assertUrlAllowed(config.url, 'url');
    const id = config.id ?? (context.version === '0.3' ? task.id : randomUUID());
    return this.webhookConfigs.save(task, { id: id, target: config, version: context.version });
  }

  /** In A2A 0.3, a request without an `id` returns the task's default config, or else its first. */
  async getConfig(
    context: A2aRequestContext,
    { taskId, id }: Params<'pushConfig'>,
  ): Promise<PushConfig> {
    if (!id && context.version !== '0.3') throw ValidationError.forField('id', 'is required');
    const configs = await this.webhookConfigs.list(await this.findTask(context, taskId));
    const fallback = id ? undefined : configs[0];
    const config = configs.find((candidate) => candidate.id === (id ?? taskId)) ?? fallback;
    if (config) return config;
    throw new TaskNotFoundError(`Task ${taskId} has no such push notification config.`);
  }

  async listConfigs(
    context: A2aRequestContext,
    { taskId, pageSize, pageToken: offset = 0 }: Params<'listPushConfigs'>,
  ): Promise<{ configs: PushConfig[]; nextPageToken: string }> {
    const configs = await this.webhookConfigs.list(await this.findTask(context, taskId));
    const page = toPage(
      configs.slice(offset),
      pageSize || Infinity,
      (lastConfig) => configs.indexOf(lastConfig) + 1,
    );
    return { configs: page.items, nextPageToken: page.nextCursor ?? '' };
  }

  async deleteConfig(
    context: A2aRequestContext,
    { taskId, id }: Params<'pushConfig'>,
  ): Promise<object> {
    if (!id) throw ValidationError.forField('id', 'is required');
    await this.webhookConfigs.delete(await this.findTask(context, taskId), id);
    return {};
  }

  /** Returns the secret that signs the caller's notifications, in the Standard Webhooks format. */
  async getSigningKey(
    context: A2aRequestContext,
    { taskId }: Params<'signingKey'>,
  ): Promise<{ key: string }> {
    const { owner } = getTaskScope(context);
    if (taskId) {
      await this.findTask(context, taskId);
    } else if (owner === ANONYMOUS_OWNER) {
      throw ValidationError.forField('taskId', 'is required of an anonymous caller');
    }
    return {
      key: `whsec_${this.webhookSender.deriveSigningKey(owner, taskId).toString('base64')}`,
    };
  }

  private findTask(context: A2aRequestContext, taskId: string): Promise<StoredTask> {
    return this.tasks.findTask(context, taskId, { includeArtifacts: false });
  }
}

export function assertPushSupported({ agent }: A2aRequestContext): void {
  if (getCapabilities(agent.revision.definition).pushNotifications) return;
  throw new PushNotificationNotSupportedError('This agent does not support push notifications.');
}
