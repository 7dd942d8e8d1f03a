import { BullModule } from '@nestjs/bullmq';
import { Global, Module } from '@nestjs/common';
import { AgentCheckProcessor } from '../agents/agent-check.processor.js';
import { AgentsModule } from '../agents/agents.module.js';
import {
  REMOTE_REFRESH_QUEUE,
  RemoteRefreshProcessor,
} from '../agents/remotes/remote-refresh.processor.js';
import { ExecutionModule } from '../execution/execution.module.js';
import { IsolatedTaskProcessor } from '../execution/isolated-task.processor.js';
import { TaskProcessor } from '../execution/task.processor.js';
import { SchedulingModule } from '../scheduling/scheduling.module.js';
import { TaskRecoveryService } from '../scheduling/task-recovery.service.js';
import { TaskRetentionService } from '../tasks/task-retention.service.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { WebhookProcessor } from '../webhooks/webhook.processor.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';

/**
 * The `worker` role, which runs agents and delivers webhooks. The module is global, so that
 * `MonitoringModule` can report the node's runs.
 */
@Global()
@Module({
  imports: [
    AgentsModule,
    ExecutionModule,
    SchedulingModule,
    TasksModule,
    WebhooksModule,
    BullModule.registerQueue({ name: REMOTE_REFRESH_QUEUE }),
  ],
  providers: [
    TaskProcessor,
    IsolatedTaskProcessor,
    TaskRecoveryService,
    TaskRetentionService,
    AgentCheckProcessor,
    RemoteRefreshProcessor,
    WebhookProcessor,
  ],
  exports: [ExecutionModule],
})
export class WorkerModule {}
