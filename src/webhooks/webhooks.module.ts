import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../audit/audit.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { AdminWebhookService } from './admin-webhook.service.js';
import { WebhookConfigService } from './webhook-config.service.js';
import { WebhookDeliveryEntity } from './webhook-delivery.entity.js';
import { WebhookDeliveryService } from './webhook-delivery.service.js';
import { WebhookLeaseRepository } from './webhook-lease.repository.js';
import { WEBHOOK_QUEUE, WebhookQueueService } from './webhook-queue.service.js';
import { WebhookSenderService } from './webhook-sender.service.js';
import { WebhookEntity } from './webhook.entity.js';

const providers = [
  WebhookConfigService,
  AdminWebhookService,
  WebhookQueueService,
  WebhookSenderService,
  WebhookLeaseRepository,
  WebhookDeliveryService,
];

@Module({
  imports: [
    AuditModule,
    TasksModule,
    TypeOrmModule.forFeature([WebhookEntity, WebhookDeliveryEntity]),
    BullModule.registerQueue({ name: WEBHOOK_QUEUE }),
  ],
  providers,
  exports: providers,
})
export class WebhooksModule {}
