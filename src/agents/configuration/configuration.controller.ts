import { Body, Get, HttpCode, Post, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import {
  type ApplyConfigurationQuery,
  applyConfigurationQuerySchema,
  type ConfigurationChangeDto,
  configurationChangesSchema,
  type ConfigurationDto,
  type ConfigurationExportDto,
  configurationExportSchema,
  configurationSchema,
} from './configuration.dto.js';
import { ConfigurationService } from './configuration.service.js';

@AdminController('configuration')
export class ConfigurationController {
  constructor(private readonly configuration: ConfigurationService) {}

  @Get()
  @ApiOperation({
    operationId: 'ConfigurationController_export',
    summary: 'Export all agents, models and MCP servers, without their secrets',
  })
  @ApiOkResponse({ standardSchema: configurationExportSchema })
  exportConfiguration(): Promise<ConfigurationExportDto> {
    return this.configuration.exportConfiguration();
  }

  @Post()
  @HttpCode(200)
  @ApiOperation({
    operationId: 'ConfigurationController_apply',
    summary: 'Create and replace agents, models and MCP servers in one transaction',
  })
  @ApiOkResponse({ standardSchema: configurationChangesSchema })
  async applyConfiguration(
    @CurrentActor() actor: Actor,
    @Body({ schema: configurationSchema }) document: ConfigurationDto,
    @Query({ schema: applyConfigurationQuerySchema }) { dryRun = false }: ApplyConfigurationQuery,
  ): Promise<{ changes: ConfigurationChangeDto[] }> {
    return { changes: await this.configuration.applyConfiguration(actor, document, dryRun) };
  }
}
