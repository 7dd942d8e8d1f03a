import { Get, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import { ModelUsageRepository } from './model-usage.repository.js';
import {
  type UsageQuery,
  usageQuerySchema,
  type UsageReportDto,
  usageReportSchema,
} from './usage.dto.js';

@AdminController('usage', 'operators')
export class UsageController {
  constructor(private readonly modelUsage: ModelUsageRepository) {}

  @Get()
  @ApiOperation({ operationId: 'UsageController_sum', summary: 'Aggregate token usage and cost' })
  @ApiOkResponse({ standardSchema: usageReportSchema })
  async getUsageReport(
    @Query({ schema: usageQuerySchema }) query: UsageQuery,
  ): Promise<UsageReportDto> {
    return { items: await this.modelUsage.aggregateUsage(query) };
  }
}
