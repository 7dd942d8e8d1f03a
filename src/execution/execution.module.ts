import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/agents.module.js';
import { LlmModule } from '../llm/llm.module.js';
import { McpClientModule } from '../mcp-client/mcp-client.module.js';
import { MessagingModule } from '../messaging/messaging.module.js';
import { LeaseRenewalService } from '../scheduling/lease-renewal.service.js';
import { SchedulingModule } from '../scheduling/scheduling.module.js';
import { WorkerSlots } from '../scheduling/worker-slots.service.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { UsageModule } from '../usage/usage.module.js';
import { ChildTaskService } from './children/child-task.service.js';
import { RetryModule } from './retry/retry.module.js';
import { RunDependencies } from './run-dependencies.service.js';
import { RunFinalizerService } from './run-finalizer.service.js';
import { RunLoaderService } from './run-loader.service.js';
import { TaskRunnerService } from './task-runner.service.js';

/** Runs claimed tasks. `WorkerModule` adds the processors that fetch them from the queues. */
@Module({
  imports: [
    AgentsModule,
    LlmModule,
    McpClientModule,
    MessagingModule,
    RetryModule,
    SchedulingModule,
    TasksModule,
    UsageModule,
  ],
  providers: [
    ChildTaskService,
    LeaseRenewalService,
    RunDependencies,
    RunFinalizerService,
    RunLoaderService,
    TaskRunnerService,
    WorkerSlots,
  ],
  exports: [TaskRunnerService, WorkerSlots],
})
export class ExecutionModule {}
