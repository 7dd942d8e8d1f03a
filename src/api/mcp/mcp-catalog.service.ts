import {
  type ListResourcesResult,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  ResourceNotFoundError,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AgentAccessService } from '../../agents/agent-access.service.js';
import type { AgentRequestContext } from '../../agents/agent-request-context.js';
import { getAgentUrl } from '../../agents/agent-url.js';
import { AgentRepository } from '../../agents/agent.repository.js';
import { describeAgent } from '../../agents/cards/agent-card.js';
import { AgentCardService } from '../../agents/cards/agent-card.service.js';
import { DirectoryRepository } from '../../agents/directory/directory.repository.js';
import type { RegisteredAgent } from '../../agents/revision.js';
import { listSkillTools } from '../../agents/skill-tools.js';
import { hasAgentGrant } from '../../auth/principal.js';
import type { RequestContext } from '../../auth/request-context.js';
import { isClientError } from '../../common/errors.js';
import { createCursorSchema, type Page } from '../../common/pagination.js';
import { validateInput } from '../../common/validation.js';
import { Settings } from '../../infrastructure/config/settings.js';
import type { SkillTool } from '../../sdk/calls.js';
import { SEND_INPUT_JSON_SCHEMA, TASK_TOOLS } from './tools.dto.js';

const PAGE_SIZE = 200;
const TOOL_NAME_PATTERN = /^[\w-]{1,64}$/;
const CARD_URI_PATTERN = /\/a2a\/([^/]+)\/\.well-known\/agent-card\.json$/;
const CARD_MIME_TYPE = 'application/json';
const cursorSchema = createCursorSchema(z.int32().min(0)).optional();

/**
 * Lists the agents that a caller may use as MCP tools and resources. Any other agent is reported
 * as not found.
 */
@Injectable()
export class McpCatalogService {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly directory: DirectoryRepository,
    private readonly agents: AgentRepository,
    private readonly agentCards: AgentCardService,
    private readonly settings: Settings,
  ) {}

  async isEmpty(context: RequestContext): Promise<boolean> {
    const { items } = await this.listAgents(context, undefined, 1);
    return items.length === 0;
  }

  /** The first page also has `TASK_TOOLS`, unless it is empty. */
  async listTools(context: RequestContext, cursor?: string): Promise<ListToolsResult> {
    const { items, nextCursor } = await this.listAgents(context, cursor);
    const agentTools = items
      .flatMap((agent) => listVisibleTools(context, agent))
      .map(({ name, title, description }) => ({
        name,
        title,
        description,
        inputSchema: SEND_INPUT_JSON_SCHEMA,
      }));
    const taskTools = cursor || agentTools.length === 0 ? [] : TASK_TOOLS;
    return { tools: [...agentTools, ...taskTools], nextCursor };
  }

  /** @throws ProtocolError if the caller may use no tool with this `name`. */
  async findTool(
    context: RequestContext,
    name: string,
  ): Promise<{ agentContext: AgentRequestContext; tool: SkillTool }> {
    const slugs = TOOL_NAME_PATTERN.test(name) ? await this.agents.findToolOwners(name) : [];
    for (const slug of slugs ?? []) {
      const agentContext = await this.tryAuthorizeAgent(context, slug);
      if (!agentContext) continue;
      const tools = listVisibleTools(context, agentContext.agent);
      const tool = tools.find((candidate) => candidate.name === name);
      if (tool) return { agentContext, tool };
    }
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `There is no tool "${name.slice(0, 100)}".`,
    );
  }

  async listCards(context: RequestContext, cursor?: string): Promise<ListResourcesResult> {
    const { items, nextCursor } = await this.listAgents(context, cursor);
    const resources = items.map((agent) => {
      const { name: title, description } = describeAgent(agent, false);
      const uri = this.getCardUri(agent.slug);
      return { uri, name: agent.slug, title, description, mimeType: CARD_MIME_TYPE };
    });
    return { resources, nextCursor };
  }

  async readCard(context: RequestContext, uri: string): Promise<ReadResourceResult> {
    const slug = CARD_URI_PATTERN.exec(uri)?.[1] ?? '';
    if (uri !== this.getCardUri(slug)) throw new ResourceNotFoundError(uri);
    const agentContext = await this.tryAuthorizeAgent(context, slug);
    if (!agentContext?.agent.enabled) throw new ResourceNotFoundError(uri);
    const text = JSON.stringify(await this.agentCards.getPublicCard(agentContext.agent, '1.0'));
    return { contents: [{ uri, mimeType: CARD_MIME_TYPE, text }] };
  }

  /** @returns `undefined` if the agent does not exist or the caller may not use it. */
  private tryAuthorizeAgent(
    context: RequestContext,
    slug: string,
  ): Promise<AgentRequestContext | undefined> {
    return this.agentAccess.authorizeAgent(context, slug).catch((error: unknown) => {
      if (isClientError(error)) return undefined;
      throw error;
    });
  }

  private async listAgents(
    context: RequestContext,
    encodedCursor?: string,
    limit = PAGE_SIZE,
  ): Promise<Page<RegisteredAgent>> {
    const cursor = validateInput(cursorSchema, encodedCursor, 'cursor');
    const page = await this.directory.search({ tag: [], capability: [], limit, cursor }, context);
    const agents = await Promise.all(page.items.map(({ slug }) => this.agents.find(slug)));
    return { ...page, items: agents.filter((agent) => agent !== undefined) };
  }

  private getCardUri(slug: string): string {
    return `${getAgentUrl(this.settings.publicUrl, slug)}.well-known/agent-card.json`;
  }
}

function listVisibleTools({ principal }: RequestContext, agent: RegisteredAgent): SkillTool[] {
  const hasGrant = principal !== undefined && hasAgentGrant(principal, agent.slug);
  return listSkillTools(agent, hasGrant);
}
