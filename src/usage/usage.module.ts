import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../audit/audit.module.js';
import { BudgetService } from './budget.service.js';
import { BudgetEntity } from './entities/budget.entity.js';
import { DailyUsageEntity } from './entities/daily-usage.entity.js';
import { TaskUsageEntity } from './entities/task-usage.entity.js';
import { ModelUsageRepository } from './model-usage.repository.js';

@Module({
  imports: [
    AuditModule,
    TypeOrmModule.forFeature([TaskUsageEntity, DailyUsageEntity, BudgetEntity]),
  ],
  providers: [ModelUsageRepository, BudgetService],
  exports: [ModelUsageRepository, BudgetService],
})
export class UsageModule {}
