import { Body, Delete, Get, HttpCode, Param, Post, Put, Query, Res } from '@nestjs/common';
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
import { Settings } from '../infrastructure/config/settings.js';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import { Allow } from '../infrastructure/http/allow.decorator.js';
import { AgentRegistrationService } from './agent-registration.service.js';
import {
  type AgentBodyDto,
  agentBodySchema,
  type AgentDto,
  agentSchema,
  type ListAgentsQuery,
  listAgentsQuerySchema,
  type ListRevisionsQuery,
  listRevisionsQuerySchema,
  type PutAgentQuery,
  putAgentQuerySchema,
  type RevisionDto,
  revisionSchema,
  toAgentDto,
  toRevisionDto,
} from './agent.dto.js';
import { AgentRepository } from './agent.repository.js';
import { RemoteImportService } from './remotes/remote-import.service.js';
import { RemoteRepository } from './remotes/remote.repository.js';
import type { RegisteredAgent } from './revision.js';

const SlugParam = () => Param('slug', { schema: slugSchema });
const ApiAgentResponse = () => ApiOkResponse({ standardSchema: agentSchema });

@AdminController('agents')
export class AgentsController {
  constructor(
    private readonly agentRegistration: AgentRegistrationService,
    private readonly agents: AgentRepository,
    private readonly remotes: RemoteRepository,
    private readonly remoteImport: RemoteImportService,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Allow('operators')
  @ApiOperation({ operationId: 'AgentsController_list', summary: 'List agents by slug' })
  @ApiOkResponse({ standardSchema: createPageSchema(agentSchema) })
  async listAgents(
    @Query({ schema: listAgentsQuerySchema }) query: ListAgentsQuery,
  ): Promise<Page<AgentDto>> {
    const page = await this.agents.list(query.limit, query.cursor, query.q);
    const remotes = await this.remotes.findBySlugs(page.items.map(({ slug }) => slug));
    return mapPage(page, (agent) =>
      toAgentDto(agent, remotes.get(agent.slug), this.settings.publicUrl),
    );
  }

  @Get(':slug')
  @Allow('operators')
  @ApiOperation({ operationId: 'AgentsController_get', summary: 'Get an agent' })
  @ApiAgentResponse()
  async getAgent(@SlugParam() slug: string): Promise<AgentDto> {
    return this.buildAgentDto(slug, await this.agents.find(slug));
  }

  @Put(':slug')
  @ApiOperation({
    operationId: 'AgentsController_put',
    summary: 'Create or replace an agent. Existing tasks keep the revision that they started with.',
  })
  @ApiAgentResponse()
  @ApiCreatedResponse({ standardSchema: agentSchema })
  async putAgent(
    @CurrentActor() actor: Actor,
    @SlugParam() slug: string,
    @Body({ schema: agentBodySchema }) { enabled, ...definition }: AgentBodyDto,
    @Query({ schema: putAgentQuerySchema }) { dryRun }: PutAgentQuery,
    @Res({ passthrough: true }) response: Response,
  ): Promise<AgentDto> {
    if (dryRun) {
      const { revision, remote } = await this.agentRegistration.prepareRegistration(
        slug,
        definition,
      );
      await this.agents.assertDependenciesExist(revision);
      const createdAt = new Date();
      const unsavedAgent = {
        slug,
        enabled: enabled ?? true,
        createdAt,
        revision: { ...revision, number: 0, createdAt },
      };
      return toAgentDto(unsavedAgent, remote, this.settings.publicUrl);
    }
    const { agent, created } = await this.agentRegistration.register(
      actor,
      slug,
      definition,
      enabled,
    );
    response.status(created ? 201 : 200);
    return this.buildAgentDto(slug, agent);
  }

  @Post(':slug/disable')
  @HttpCode(200)
  @ApiOperation({
    operationId: 'AgentsController_disable',
    summary: 'Reject new messages. Accepted tasks keep running and remain readable.',
  })
  @ApiAgentResponse()
  async disableAgent(@CurrentActor() actor: Actor, @SlugParam() slug: string): Promise<AgentDto> {
    return this.buildAgentDto(slug, await this.agents.setEnabled(actor, slug, false));
  }

  @Post(':slug/enable')
  @HttpCode(200)
  @ApiOperation({ operationId: 'AgentsController_enable', summary: 'Accept new messages again' })
  @ApiAgentResponse()
  async enableAgent(@CurrentActor() actor: Actor, @SlugParam() slug: string): Promise<AgentDto> {
    return this.buildAgentDto(slug, await this.agents.setEnabled(actor, slug, true));
  }

  @Post(':slug/refresh')
  @HttpCode(200)
  @ApiOperation({
    operationId: 'AgentsController_refresh',
    summary: "Check a remote agent's health and card now",
  })
  @ApiAgentResponse()
  async refreshAgent(@CurrentActor() actor: Actor, @SlugParam() slug: string): Promise<AgentDto> {
    await this.remoteImport.refreshAgent(actor, slug);
    return this.getAgent(slug);
  }

  @Delete(':slug')
  @HttpCode(204)
  @ApiOperation({
    operationId: 'AgentsController_delete',
    summary:
      'Delete an agent and its grants, and cancel its suspended tasks. Its tasks and revisions are kept.',
  })
  @ApiNoContentResponse()
  async deleteAgent(@CurrentActor() actor: Actor, @SlugParam() slug: string): Promise<void> {
    if (!(await this.agents.delete(actor, slug))) throw createAgentNotFoundError(slug);
  }

  @Get(':slug/revisions')
  @Allow('operators')
  @ApiOperation({
    operationId: 'AgentsController_revisions',
    summary: "List an agent's revisions, newest first",
  })
  @ApiOkResponse({ standardSchema: createPageSchema(revisionSchema) })
  async listRevisions(
    @SlugParam() slug: string,
    @Query({ schema: listRevisionsQuerySchema }) { limit, cursor }: ListRevisionsQuery,
  ): Promise<Page<RevisionDto>> {
    const page = await this.agents.listRevisions(slug, limit, cursor);
    if (page.items.length === 0) throw createAgentNotFoundError(slug);
    return mapPage(page, toRevisionDto);
  }

  private async buildAgentDto(slug: string, agent: RegisteredAgent | undefined): Promise<AgentDto> {
    if (!agent) throw createAgentNotFoundError(slug);
    return toAgentDto(agent, await this.remotes.find(slug), this.settings.publicUrl);
  }
}

function createAgentNotFoundError(slug: string): NotFoundError {
  return new NotFoundError('agent-not-found', `There is no agent "${slug}".`);
}
