import { Injectable } from '@nestjs/common';
import { AccessControlService } from '../auth/access-control.service.js';
import {
  authenticate,
  createCredentialsRequiredError,
  createInsufficientScopeError,
  getAcceptedSchemes,
  matchesSchemes,
} from '../auth/credentials.js';
import { getAgentScope, hasAgentGrant, type Principal } from '../auth/principal.js';
import type { RequestContext } from '../auth/request-context.js';
import type { SecurityScheme } from '../auth/security-schemes.js';
import { NotFoundError } from '../common/errors.js';
import { Settings } from '../infrastructure/config/settings.js';
import { ConfigCacheService } from '../infrastructure/database/config-cache.service.js';
import type { IncomingRequest } from '../infrastructure/http/incoming-request.js';
import type { AgentRequestContext } from './agent-request-context.js';
import { AgentRepository } from './agent.repository.js';
import type { RegisteredAgent } from './revision.js';

type Caller = Pick<RequestContext, 'principal' | 'credential'>;

/** Decides who may use an agent. To a caller without a grant, a hidden agent does not exist. */
@Injectable()
export class AgentAccessService {
  constructor(
    private readonly accessControl: AccessControlService,
    private readonly agents: AgentRepository,
    private readonly configCache: ConfigCacheService,
    private readonly settings: Settings,
  ) {}

  /** Authenticates a request to the agent `slug`, and authorizes it. */
  async authorizeAgentRequest(
    slug: string,
    request: IncomingRequest,
  ): Promise<AgentRequestContext> {
    // Read first, so that a change during any of the lookups leads to a reauthorization.
    const configGeneration = this.configCache.generation;
    const agent = await this.agents.find(slug);
    const context = await this.accessControl.authenticateRequest(request, this.getSchemes(agent));
    return { ...context, configGeneration, agent: this.assertAccess(slug, agent, context) };
  }

  /** Authorizes a request that was authenticated before it named its agent. */
  async authorizeAgent(context: RequestContext, slug: string): Promise<AgentRequestContext> {
    return { ...context, agent: this.assertAccess(slug, await this.agents.find(slug), context) };
  }

  /**
   * Repeats the checks for a request that is still open.
   *
   * @returns The caller with its current grants.
   */
  async reauthorize({
    agent: { slug },
    credential,
  }: AgentRequestContext): Promise<Principal | undefined> {
    const principal = credential && (await authenticate(credential));
    this.assertAccess(slug, await this.agents.find(slug), { principal, credential });
    return principal;
  }

  /** Only the card of a hidden agent requires credentials. */
  async authorizeCardRequest(slug: string, request: IncomingRequest): Promise<RegisteredAgent> {
    const found = await this.agents.find(slug);
    const isListed = found && found.revision.definition.access !== 'hidden';
    const agent = isListed ? found : (await this.authorizeAgentRequest(slug, request)).agent;
    if (agent.enabled) return agent;
    throw new NotFoundError('agent-not-found', `The agent "${slug}" is disabled.`);
  }

  /** Throws unless the caller has a grant for the agent, even if the agent is public. */
  requireGrant(agent: RegisteredAgent, principal: Principal | undefined): void {
    if (!principal) throw createCredentialsRequiredError(this.getSchemes(agent));
    if (hasAgentGrant(principal, agent.slug)) return;
    const scope = getAgentScope(agent.slug);
    throw createInsufficientScopeError(
      scope,
      `This caller has no grant for the agent "${agent.slug}" (the scope ${scope}).`,
    );
  }

  private assertAccess(
    slug: string,
    agent: RegisteredAgent | undefined,
    { principal, credential }: Caller,
  ): RegisteredAgent {
    const access = agent?.revision.definition.access;
    if (!agent || (access === 'hidden' && !(principal && hasAgentGrant(principal, slug)))) {
      throw new NotFoundError('agent-not-found', `There is no agent "${slug}".`);
    }
    const schemes = this.getSchemes(agent);
    if (credential && !matchesSchemes(credential.kind, schemes)) {
      throw createCredentialsRequiredError(schemes);
    }
    if (access !== 'public') this.requireGrant(agent, principal);
    return agent;
  }

  private getSchemes(agent: RegisteredAgent | undefined): readonly SecurityScheme[] {
    return getAcceptedSchemes(this.settings.env, agent?.revision.definition.securitySchemes);
  }
}
