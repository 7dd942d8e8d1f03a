import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/agents.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { AgentConcurrencyService } from './agent-concurrency.service.js';
import { ParentResumeService } from './parent-resume.service.js';
import { TaskCancellationService } from './task-cancellation.service.js';
import { TaskLeaseRepository } from './task-lease.repository.js';
import { ISOLATED_TASK_QUEUE, TASK_QUEUE, TaskQueueService } from './task-queue.service.js';

const providers = [
  AgentConcurrencyService,
  ParentResumeService,
  TaskCancellationService,
  TaskLeaseRepository,
  TaskQueueService,
];

/** Queues, leases and cancels tasks. It runs none, so every node role imports it. */
@Module({
  imports: [
    AgentsModule,
    TasksModule,
    BullModule.registerQueue({ name: TASK_QUEUE }, { name: ISOLATED_TASK_QUEUE }),
  ],
  providers,
  exports: providers,
})
export class SchedulingModule {}
