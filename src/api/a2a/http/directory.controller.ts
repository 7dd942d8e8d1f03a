import { Controller, Get, Header, Req } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request } from 'express';
import { AgentRepository } from '../../../agents/agent.repository.js';
import { DirectoryRepository } from '../../../agents/directory/directory.repository.js';
import { AccessControlService } from '../../../auth/access-control.service.js';
import type { Page } from '../../../common/pagination.js';
import { validateInput } from '../../../common/validation.js';
import { Settings } from '../../../infrastructure/config/settings.js';
import { Allow } from '../../../infrastructure/http/allow.decorator.js';
import { directoryQuerySchema, toDirectoryEntryDto } from './directory.dto.js';

/** Lists the agents that the caller may use. */
@Controller('a2a')
@Allow('agent-callers')
@ApiExcludeController()
export class DirectoryController {
  constructor(
    private readonly accessControl: AccessControlService,
    private readonly directory: DirectoryRepository,
    private readonly agents: AgentRepository,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Header('Cache-Control', 'no-store')
  async searchAgents(@Req() request: Request): Promise<Page<object>> {
    const context = await this.accessControl.authenticateRequest(request);
    const query = validateInput(directoryQuerySchema, request.query);
    const { items, nextCursor } = await this.directory.search(query, context);
    const entries = await Promise.all(
      items.map(async ({ slug, health }) => {
        const agent = await this.agents.find(slug);
        return agent && toDirectoryEntryDto(agent, health, this.settings.publicUrl);
      }),
    );
    return { items: entries.filter((entry) => entry !== undefined), nextCursor };
  }
}
