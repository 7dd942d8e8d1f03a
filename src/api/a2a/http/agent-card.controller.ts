import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { hash } from 'node:crypto';
import { AgentAccessService } from '../../../agents/agent-access.service.js';
import { AgentCardService } from '../../../agents/cards/agent-card.service.js';
import { NotFoundError } from '../../../common/errors.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { ConfigCacheService } from '../../../infrastructure/database/config-cache.service.js';
import { Allow } from '../../../infrastructure/http/allow.decorator.js';
import { parseVersion } from '../version-negotiation.js';
import { type AgentRequest, getRequestedVersion, REST_BASE_PATH } from './http-request.js';

const MAX_AGE_SECONDS = 60;

function getCardPaths(prefix: string): string[] {
  return ['agent-card.json', 'agent.json'].map((fileName) => `${prefix}.well-known/${fileName}`);
}

@Controller()
@Allow('agent-callers')
@ApiExcludeController()
export class AgentCardController {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly agentCards: AgentCardService,
    private readonly configCache: ConfigCacheService,
    private readonly settings: Settings,
  ) {}

  @Get(getCardPaths(`${REST_BASE_PATH}/`))
  getCard(@Req() request: AgentRequest, @Res() response: Response): Promise<void> {
    return this.sendCard(request.params.slug, request, response);
  }

  @Get(getCardPaths(''))
  getDefaultCard(@Req() request: Request, @Res() response: Response): Promise<void> {
    const slug = this.settings.env.BATON_DEFAULT_AGENT;
    if (slug) return this.sendCard(slug, request, response);
    throw new NotFoundError(
      'agent-not-found',
      `BATON_DEFAULT_AGENT is not set. Use an agent's URL, as in ${this.agentUrlTemplate}`,
    );
  }

  /** A client requests this path if it resolves the card's against a URL without a trailing slash. */
  @Get(getCardPaths('a2a/'))
  rejectMissingSlash(): never {
    throw new NotFoundError(
      'route-not-found',
      `Add the last slash to the agent's URL, as in ${this.agentUrlTemplate}`,
    );
  }

  private get agentUrlTemplate(): string {
    return `${this.settings.publicUrl}/a2a/{slug}/`;
  }

  /** A request for an unsupported version gets the 1.0 card, which lists the supported versions. */
  private async sendCard(slug: string, request: Request, response: Response): Promise<void> {
    const agent = await this.agentAccess.authorizeCardRequest(slug, request);
    const { definition } = agent.revision;
    const isLegacy =
      parseVersion(getRequestedVersion(request)) === '0.3' &&
      definition.protocolVersions.includes('0.3');
    const card = await this.agentCards.getPublicCard(agent, isLegacy ? '0.3' : '1.0');
    // Signatures of the same card differ between nodes, so the ETag covers only the protected header.
    const etagInput = JSON.stringify({ ...card, signatures: card.signatures?.[0]?.protected });
    const cacheScope = definition.access === 'hidden' ? 'private' : 'public';
    response.set({
      'Cache-Control': `${cacheScope}, max-age=${MAX_AGE_SECONDS}`,
      ETag: `W/"${hash('sha256', etagInput, 'base64url')}"`,
      'Last-Modified': this.configCache.changedAt.toUTCString(),
      Vary: 'A2A-Version',
    });
    // Express never responds with 304 to `no-cache`, which fetch() sends with `If-None-Match`.
    delete request.headers['cache-control'];
    response.json(card);
  }
}
