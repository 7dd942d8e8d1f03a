import { Body, Delete, Get, HttpCode, Param, Put, Query, Res, type Type } from '@nestjs/common';
import {
  ApiCreatedResponse,
  ApiNoContentResponse,
  ApiOkResponse,
  ApiOperation,
} from '@nestjs/swagger';
import type { Response } from 'express';
import type { Actor } from '../audit/actor.js';
import { CurrentActor } from '../audit/current-actor.decorator.js';
import { NotFoundError } from '../common/errors.js';
import { createPageSchema, mapPage, type Page } from '../common/pagination.js';
import { slugSchema } from '../common/validation.js';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import { Allow } from '../infrastructure/http/allow.decorator.js';
import type { ConnectionFields, ConnectionKind } from './connection-kinds.js';
import {
  type ConnectionDto,
  createConnectionSchemas,
  type ListConnectionsQuery,
  listConnectionsQuerySchema,
  toConnectionDto,
} from './connection.dto.js';
import { ConnectionRepository } from './connection.repository.js';
import { DEPENDENCY_NOUNS } from './dependents.js';

const SlugParam = () => Param('slug', { schema: slugSchema });

/** @param schemaId The OpenAPI id of the resource, which also prefixes the operation ids. */
function createConnectionsController(kind: ConnectionKind, schemaId: string): Type {
  const noun = DEPENDENCY_NOUNS[kind];
  const { responseSchema, bodySchema } = createConnectionSchemas(kind, schemaId);
  const createNotFoundError = (slug: string) =>
    new NotFoundError(`${kind}-not-found`, `There is no ${noun} "${slug}".`);

  @AdminController(`${kind}s`)
  class ConnectionsController {
    constructor(private readonly connections: ConnectionRepository) {}

    @Get()
    @Allow('operators')
    @ApiOperation({ operationId: `${schemaId}sController_list`, summary: `List ${noun}s by slug` })
    @ApiOkResponse({ standardSchema: createPageSchema(responseSchema) })
    async listConnections(
      @Query({ schema: listConnectionsQuerySchema }) query: ListConnectionsQuery,
    ): Promise<Page<ConnectionDto>> {
      return mapPage(await this.connections.list(kind, query.limit, query.cursor), toConnectionDto);
    }

    @Get(':slug')
    @Allow('operators')
    @ApiOperation({
      operationId: `${schemaId}sController_get`,
      summary: `Get one ${noun}, without its secrets`,
    })
    @ApiOkResponse({ standardSchema: responseSchema })
    async getConnection(@SlugParam() slug: string): Promise<ConnectionDto> {
      const connection = await this.connections.findSummary(kind, slug);
      if (!connection) throw createNotFoundError(slug);
      return toConnectionDto(connection);
    }

    @Put(':slug')
    @ApiOperation({
      operationId: `${schemaId}sController_put`,
      summary: `Create or replace one ${noun}. The change also applies to running tasks.`,
    })
    @ApiOkResponse({ standardSchema: responseSchema })
    @ApiCreatedResponse({ standardSchema: responseSchema })
    async putConnection(
      @CurrentActor() actor: Actor,
      @SlugParam() slug: string,
      @Body({ schema: bodySchema }) fields: ConnectionFields,
      @Res({ passthrough: true }) response: Response,
    ): Promise<ConnectionDto> {
      const { connection, created } = await this.connections.save(actor, kind, slug, fields);
      response.status(created ? 201 : 200);
      return toConnectionDto(connection);
    }

    @Delete(':slug')
    @HttpCode(204)
    @ApiOperation({
      operationId: `${schemaId}sController_delete`,
      summary: `Delete one ${noun}, unless an agent depends on it`,
    })
    @ApiNoContentResponse()
    async deleteConnection(@CurrentActor() actor: Actor, @SlugParam() slug: string): Promise<void> {
      if (!(await this.connections.delete(actor, kind, slug))) throw createNotFoundError(slug);
    }
  }
  return ConnectionsController;
}

export const ModelsController = createConnectionsController('model', 'Model');
export const McpServersController = createConnectionsController('mcp-server', 'McpServer');
