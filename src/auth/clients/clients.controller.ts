import { Body, Delete, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import {
  ApiCreatedResponse,
  ApiNoContentResponse,
  ApiOkResponse,
  ApiOperation,
} from '@nestjs/swagger';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { createPageSchema, mapPage, type Page } from '../../common/pagination.js';
import { idSchema } from '../../common/validation.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import { createClientNotFoundError } from './client-errors.js';
import {
  clientBodySchema,
  type ClientDto,
  clientSchema,
  type ListClientsQuery,
  listClientsQuerySchema,
  type NewClientDto,
  newClientSchema,
  toClientDto,
  toNewClientDto,
} from './client.dto.js';
import { type ClientDetails, ClientRepository } from './client.repository.js';

const IdParam = () => Param('id', { schema: idSchema });

@AdminController('clients')
export class ClientsController {
  constructor(private readonly clients: ClientRepository) {}

  @Post()
  @ApiOperation({
    operationId: 'ClientsController_create',
    summary: 'Create a client and its first key',
  })
  @ApiCreatedResponse({ standardSchema: newClientSchema })
  async createClient(
    @CurrentActor() actor: Actor,
    @Body({ schema: clientBodySchema }) details: ClientDetails,
  ): Promise<NewClientDto> {
    const { client, key } = await this.clients.create(actor, details);
    return toNewClientDto(client, key);
  }

  @Get()
  @ApiOperation({ operationId: 'ClientsController_list', summary: 'List clients' })
  @ApiOkResponse({ standardSchema: createPageSchema(clientSchema) })
  async listClients(
    @Query({ schema: listClientsQuerySchema }) query: ListClientsQuery,
  ): Promise<Page<ClientDto>> {
    return mapPage(await this.clients.list(query.limit, query.cursor), toClientDto);
  }

  @Get(':id')
  @ApiOperation({ operationId: 'ClientsController_get', summary: 'Get a client' })
  @ApiOkResponse({ standardSchema: clientSchema })
  async getClient(@IdParam() id: string): Promise<ClientDto> {
    const client = await this.clients.find(id);
    if (!client) throw createClientNotFoundError(id);
    return toClientDto(client);
  }

  @Put(':id')
  @ApiOperation({
    operationId: 'ClientsController_put',
    summary: "Replace a client's name, grants, role and limits. Its keys remain valid.",
  })
  @ApiOkResponse({ standardSchema: clientSchema })
  async updateClient(
    @CurrentActor() actor: Actor,
    @IdParam() id: string,
    @Body({ schema: clientBodySchema }) details: ClientDetails,
  ): Promise<ClientDto> {
    const client = await this.clients.update(actor, id, details);
    if (!client) throw createClientNotFoundError(id);
    return toClientDto(client);
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({
    operationId: 'ClientsController_delete',
    summary: 'Delete a client and revoke its keys. Its tasks are kept.',
  })
  @ApiNoContentResponse()
  async deleteClient(@CurrentActor() actor: Actor, @IdParam() id: string): Promise<void> {
    if (!(await this.clients.delete(actor, id))) throw createClientNotFoundError(id);
  }
}
