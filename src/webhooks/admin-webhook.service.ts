import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { LessThan, type Repository } from 'typeorm';
import type { Actor } from '../audit/actor.js';
import { AuditService } from '../audit/audit.service.js';
import { NotFoundError, ValidationError } from '../common/errors.js';
import { type Page, toPage } from '../common/pagination.js';
import { WebhookDeliveryEntity } from './webhook-delivery.entity.js';
import { WebhookQueueService } from './webhook-queue.service.js';
import { WebhookEntity, type WebhookState } from './webhook.entity.js';

/** Lets operators inspect and redeliver the webhooks of every owner. */
@Injectable()
export class AdminWebhookService {
  constructor(
    @InjectRepository(WebhookEntity) private readonly webhooks: Repository<WebhookEntity>,
    @InjectRepository(WebhookDeliveryEntity)
    private readonly deliveries: Repository<WebhookDeliveryEntity>,
    private readonly queue: WebhookQueueService,
    private readonly audit: AuditService,
  ) {}

  /** Lists webhooks, newest first. */
  async listWebhooks(
    { taskId, state }: { taskId?: string; state?: WebhookState },
    limit: number,
    beforeId?: string,
  ): Promise<Page<WebhookEntity>> {
    const where = {
      ...(taskId && { taskId }),
      ...(state && { state }),
      ...(beforeId && { id: LessThan(beforeId) }),
    };
    const rows = await this.webhooks.find({ where, order: { id: 'DESC' }, take: limit + 1 });
    return toPage(rows, limit, (webhook) => webhook.id);
  }

  /**
   * Lists a webhook's delivery attempts, newest first.
   *
   * @throws NotFoundError if there is no such webhook.
   */
  async listDeliveries(
    webhookId: string,
    limit: number,
    beforeNumber?: string,
  ): Promise<Page<WebhookDeliveryEntity>> {
    await this.findOrFail(webhookId);
    const where = { webhookId, ...(beforeNumber && { number: LessThan(beforeNumber) }) };
    const rows = await this.deliveries.find({ where, order: { number: 'DESC' }, take: limit + 1 });
    return toPage(rows, limit, (delivery) => delivery.number);
  }

  /**
   * Reactivates a webhook, so that it delivers an event immediately, and then all later events.
   *
   * @param fromSeq Default: the next undelivered event, or the last event if the webhook is done.
   * @returns The webhook with its new `state`, `seq` and `failures`.
   * @throws NotFoundError if there is no such webhook.
   * @throws ValidationError if `fromSeq` is before the webhook's first event or after the default.
   */
  async redeliverEvents(actor: Actor, id: string, fromSeq?: number): Promise<WebhookEntity> {
    const webhook = await this.findOrFail(id);
    const { taskId, firstSeq } = webhook;
    const maxSeq = webhook.state === 'done' ? webhook.seq : webhook.seq + 1;
    fromSeq ??= maxSeq;
    if (fromSeq < firstSeq || fromSeq > maxSeq) {
      throw ValidationError.forField('from', `must be from ${firstSeq} to ${maxSeq}`);
    }

    const changes = { state: 'active', seq: fromSeq - 1, failures: 0 } as const;
    const details = { taskId, from: fromSeq };
    await this.audit.runOperation(
      { actor, action: 'webhook.redeliver', target: webhook.id, details },
      (manager) =>
        manager.update(WebhookEntity, webhook.id, {
          ...changes,
          epoch: () => 'epoch + 1',
          failingSince: null,
          notBefore: () => 'now()',
          checkAt: () => 'now()',
        }),
    );
    this.queue.enqueueDelivery(taskId);
    return { ...webhook, ...changes };
  }

  private async findOrFail(id: string): Promise<WebhookEntity> {
    const webhook = await this.webhooks.findOneBy({ id });
    if (!webhook) throw new NotFoundError('webhook-not-found', `There is no webhook ${id}.`);
    return webhook;
  }
}
