import { Body, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiAcceptedResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Actor } from '../audit/actor.js';
import { CurrentActor } from '../audit/current-actor.decorator.js';
import { createPageSchema, mapPage, type Page } from '../common/pagination.js';
import { idSchema } from '../common/validation.js';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import { AdminWebhookService } from './admin-webhook.service.js';
import {
  type ListDeliveriesQuery,
  listDeliveriesQuerySchema,
  type ListWebhooksQuery,
  listWebhooksQuerySchema,
  type RedeliverBody,
  redeliverBodySchema,
  toWebhookDeliveryDto,
  toWebhookDto,
  type WebhookDeliveryDto,
  webhookDeliverySchema,
  type WebhookDto,
  webhookSchema,
} from './webhook.dto.js';

@AdminController('webhooks', 'operators')
export class WebhooksController {
  constructor(private readonly adminWebhooks: AdminWebhookService) {}

  @Get()
  @ApiOperation({
    operationId: 'WebhooksController_list',
    summary: 'List webhooks, newest first. Those in state dead are the dead letters.',
  })
  @ApiOkResponse({ standardSchema: createPageSchema(webhookSchema) })
  async listWebhooks(
    @Query({ schema: listWebhooksQuerySchema }) query: ListWebhooksQuery,
  ): Promise<Page<WebhookDto>> {
    const page = await this.adminWebhooks.listWebhooks(query, query.limit, query.cursor);
    return mapPage(page, toWebhookDto);
  }

  @Get(':id/deliveries')
  @ApiOperation({
    operationId: 'WebhooksController_deliveries',
    summary: "List a webhook's delivery attempts, newest first",
  })
  @ApiOkResponse({ standardSchema: createPageSchema(webhookDeliverySchema) })
  async listDeliveries(
    @Param('id', { schema: idSchema }) id: string,
    @Query({ schema: listDeliveriesQuerySchema }) query: ListDeliveriesQuery,
  ): Promise<Page<WebhookDeliveryDto>> {
    const page = await this.adminWebhooks.listDeliveries(id, query.limit, query.cursor);
    return mapPage(page, toWebhookDeliveryDto);
  }

  @Post(':id/redeliver')
  @HttpCode(202)
  @ApiOperation({
    operationId: 'WebhooksController_redeliver',
    summary: 'Redeliver an event immediately, followed by all later events',
  })
  @ApiAcceptedResponse({ standardSchema: webhookSchema })
  async redeliverEvents(
    @CurrentActor() actor: Actor,
    @Param('id', { schema: idSchema }) id: string,
    @Body({ schema: redeliverBodySchema }) body: RedeliverBody,
  ): Promise<WebhookDto> {
    return toWebhookDto(await this.adminWebhooks.redeliverEvents(actor, id, body.from));
  }
}
