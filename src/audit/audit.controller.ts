import { Get, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { createPageSchema, mapPage, type Page } from '../common/pagination.js';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import {
  type AuditEntryDto,
  auditEntrySchema,
  type AuditQuery,
  auditQuerySchema,
  toAuditEntryDto,
} from './audit.dto.js';
import { AuditService } from './audit.service.js';

@AdminController('audit')
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @Get()
  @ApiOperation({
    operationId: 'AuditController_search',
    summary: 'Search the changes that admins and operators made, newest first',
  })
  @ApiOkResponse({ standardSchema: createPageSchema(auditEntrySchema) })
  async searchEntries(
    @Query({ schema: auditQuerySchema }) query: AuditQuery,
  ): Promise<Page<AuditEntryDto>> {
    const page = await this.audit.searchEntries(query, query.limit, query.cursor);
    return mapPage(page, toAuditEntryDto);
  }
}
