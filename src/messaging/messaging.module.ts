import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/agents.module.js';
import { RateLimitsModule } from '../rate-limits/rate-limits.module.js';
import { SchedulingModule } from '../scheduling/scheduling.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { MessagingService } from './messaging.service.js';
import { PendingSendsService } from './pending-sends.service.js';
import { ReauthorizationService } from './reauthorization.service.js';
import { SendResponseService } from './send-response.service.js';
import { StreamLifecycleService } from './stream-lifecycle.service.js';
import { TaskSubmissionService } from './task-submission.service.js';
import { TaskService } from './task.service.js';

@Module({
  imports: [AgentsModule, RateLimitsModule, SchedulingModule, TasksModule, WebhooksModule],
  providers: [
    MessagingService,
    PendingSendsService,
    ReauthorizationService,
    SendResponseService,
    StreamLifecycleService,
    TaskService,
    TaskSubmissionService,
  ],
  exports: [MessagingService, SendResponseService, TaskService],
})
export class MessagingModule {}
