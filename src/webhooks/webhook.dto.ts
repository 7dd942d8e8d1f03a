import { z } from 'zod';
import { bigintPositionSchema, createPageQuerySchema } from '../common/pagination.js';
import { idSchema } from '../common/validation.js';
import type { WebhookDeliveryEntity } from './webhook-delivery.entity.js';
import { WEBHOOK_STATES, type WebhookEntity } from './webhook.entity.js';

const webhookStateSchema = z
  .enum(WEBHOOK_STATES)
  .describe(
    'done: every event was delivered. dead: the retries were exhausted. gone: the receiver responded with 410.',
  );

export const listWebhooksQuerySchema = createPageQuerySchema(idSchema).extend({
  taskId: idSchema.optional(),
  state: webhookStateSchema.optional(),
});

export const listDeliveriesQuerySchema = createPageQuerySchema(bigintPositionSchema);

export const redeliverBodySchema = z
  .strictObject({
    from: z
      .int32()
      .optional()
      .describe(
        'The sequence number of the first event to deliver. Default: the next undelivered event, or the last event if the webhook is done.',
      ),
  })
  .default({});

export const webhookSchema = z
  .object({
    id: z.string(),
    taskId: z.string(),
    configId: z.string(),
    origin: z.string(),
    version: z.string(),
    state: webhookStateSchema,
    nextEvent: z.int(),
    failures: z.int().describe('The number of failed attempts to deliver `nextEvent`'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Webhook' });

export const webhookDeliverySchema = z
  .object({
    event: z.int(),
    at: z.iso.datetime(),
    delivered: z.boolean(),
    status: z.int().optional(),
    error: z.string().optional(),
  })
  .meta({ id: 'WebhookDelivery' });

export type ListWebhooksQuery = z.infer<typeof listWebhooksQuerySchema>;
export type ListDeliveriesQuery = z.infer<typeof listDeliveriesQuerySchema>;
export type RedeliverBody = z.infer<typeof redeliverBodySchema>;
export type WebhookDto = z.infer<typeof webhookSchema>;
export type WebhookDeliveryDto = z.infer<typeof webhookDeliverySchema>;

export function toWebhookDto(webhook: WebhookEntity): WebhookDto {
  return {
    id: webhook.id,
    taskId: webhook.taskId,
    configId: webhook.configId,
    origin: webhook.origin,
    version: webhook.version,
    state: webhook.state,
    nextEvent: webhook.seq + 1,
    failures: webhook.failures,
    createdAt: webhook.createdAt.toISOString(),
  };
}

export function toWebhookDeliveryDto(delivery: WebhookDeliveryEntity): WebhookDeliveryDto {
  return {
    event: delivery.seq,
    at: delivery.attemptedAt.toISOString(),
    delivered: delivery.error === null,
    status: delivery.status ?? undefined,
    error: delivery.error ?? undefined,
  };
}
