import { Body, Delete, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import {
  ApiCreatedResponse,
  ApiNoContentResponse,
  ApiOkResponse,
  ApiOperation,
} from '@nestjs/swagger';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { NotFoundError } from '../../common/errors.js';
import { createPageSchema, mapPage, type Page } from '../../common/pagination.js';
import { idSchema } from '../../common/validation.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import { createClientNotFoundError } from '../clients/client-errors.js';
import { ClientRepository } from '../clients/client.repository.js';
import {
  type ApiKeyDto,
  apiKeySchema,
  type CreateApiKeyDto,
  createApiKeySchema,
  type ListApiKeysQuery,
  listApiKeysQuerySchema,
  type NewApiKeyDto,
  newApiKeySchema,
  type RotateApiKeyDto,
  rotateApiKeySchema,
  toApiKeyDto,
  toNewApiKeyDto,
} from './api-key.dto.js';
import { ApiKeyRepository } from './api-key.repository.js';

const IdParam = (name: string) => Param(name, { schema: idSchema });

@AdminController('clients')
export class ApiKeysController {
  constructor(
    private readonly apiKeys: ApiKeyRepository,
    private readonly clients: ClientRepository,
  ) {}

  @Get(':id/keys')
  @ApiOperation({ operationId: 'KeysController_list', summary: "List a client's keys" })
  @ApiOkResponse({ standardSchema: createPageSchema(apiKeySchema) })
  async listKeys(
    @IdParam('id') clientId: string,
    @Query({ schema: listApiKeysQuerySchema }) query: ListApiKeysQuery,
  ): Promise<Page<ApiKeyDto>> {
    if (!(await this.clients.find(clientId))) throw createClientNotFoundError(clientId);
    return mapPage(await this.apiKeys.list(clientId, query.limit, query.cursor), toApiKeyDto);
  }

  @Post(':id/keys')
  @ApiOperation({
    operationId: 'KeysController_create',
    summary: 'Create an additional key for a client',
  })
  @ApiCreatedResponse({ standardSchema: newApiKeySchema })
  async createKey(
    @CurrentActor() actor: Actor,
    @IdParam('id') clientId: string,
    @Body({ schema: createApiKeySchema }) body: CreateApiKeyDto,
  ): Promise<NewApiKeyDto> {
    const created = await this.apiKeys.create(actor, clientId, body.expiresAt);
    if (!created) throw createClientNotFoundError(clientId);
    return toNewApiKeyDto(created);
  }

  @Post(':id/keys/:keyId/rotate')
  @ApiOperation({
    operationId: 'KeysController_rotate',
    summary: 'Replace a key. The old key remains valid for a grace period.',
  })
  @ApiCreatedResponse({ standardSchema: newApiKeySchema })
  async rotateKey(
    @CurrentActor() actor: Actor,
    @IdParam('id') clientId: string,
    @IdParam('keyId') keyId: string,
    @Body({ schema: rotateApiKeySchema }) body: RotateApiKeyDto,
  ): Promise<NewApiKeyDto> {
    const created = await this.apiKeys.rotate(actor, clientId, keyId, body.graceMs, body.expiresAt);
    if (!created) throw createKeyNotFoundError(keyId);
    return toNewApiKeyDto(created);
  }

  @Delete(':id/keys/:keyId')
  @HttpCode(204)
  @ApiOperation({
    operationId: 'KeysController_revoke',
    summary: 'Revoke a key, and close its open streams',
  })
  @ApiNoContentResponse()
  async revokeKey(
    @CurrentActor() actor: Actor,
    @IdParam('id') clientId: string,
    @IdParam('keyId') keyId: string,
  ): Promise<void> {
    if (!(await this.apiKeys.revoke(actor, clientId, keyId))) throw createKeyNotFoundError(keyId);
  }
}

function createKeyNotFoundError(keyId: string): NotFoundError {
  return new NotFoundError('api-key-not-found', `This client has no key ${keyId}.`);
}
