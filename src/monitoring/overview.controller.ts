import { Get, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import {
  type OverviewDto,
  type OverviewQueryDto,
  overviewQuerySchema,
  overviewSchema,
} from './overview.dto.js';
import { OverviewService } from './overview.service.js';

@AdminController('overview', 'operators')
export class OverviewController {
  constructor(private readonly overview: OverviewService) {}

  @Get()
  @ApiOperation({
    operationId: 'OverviewController_get',
    summary: 'Get throughput, failures, latency, queue depth and nodes',
  })
  @ApiOkResponse({ standardSchema: overviewSchema })
  getOverview(
    @Query({ schema: overviewQuerySchema }) { hours }: OverviewQueryDto,
  ): Promise<OverviewDto> {
    return this.overview.getOverview(hours);
  }
}
