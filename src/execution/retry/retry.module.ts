import { Module } from '@nestjs/common';
import { AgentsModule } from '../../agents/agents.module.js';
import { SchedulingModule } from '../../scheduling/scheduling.module.js';
import { TasksModule } from '../../tasks/tasks.module.js';
import { TaskRetryService } from './task-retry.service.js';

@Module({
  imports: [AgentsModule, SchedulingModule, TasksModule],
  providers: [TaskRetryService],
  exports: [TaskRetryService],
})
export class RetryModule {}
