import { Module } from '@nestjs/common';
import { RateLimitService } from './rate-limit.service.js';
import { TaskQuotaService } from './task-quota.service.js';

@Module({
  providers: [RateLimitService, TaskQuotaService],
  exports: [RateLimitService, TaskQuotaService],
})
export class RateLimitsModule {}
