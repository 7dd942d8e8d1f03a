import { Controller, Get, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Allow } from '../http/allow.decorator.js';
import { ReadinessService } from './readiness.service.js';

@Controller('health')
@Allow('anyone')
@ApiExcludeController()
export class HealthController {
  constructor(private readonly readiness: ReadinessService) {}

  @Get('live')
  getLiveness(): object {
    return { status: 'up' };
  }

  @Get('ready')
  async getReadiness(@Res() response: Response): Promise<void> {
    const report = await this.readiness.getReport();
    response.status(report.status === 'up' ? 200 : 503).json(report);
  }
}
