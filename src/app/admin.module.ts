import { Module } from '@nestjs/common';
import { AgentsController } from '../agents/agents.controller.js';
import { AgentsModule } from '../agents/agents.module.js';
import { ConfigurationController } from '../agents/configuration/configuration.controller.js';
import { ConfigurationService } from '../agents/configuration/configuration.service.js';
import { JwksController } from '../agents/signing/jwks.controller.js';
import { SigningKeysController } from '../agents/signing/signing-keys.controller.js';
import { SigningModule } from '../agents/signing/signing.module.js';
import { ConsoleController } from '../api/console/console.controller.js';
import { JobDashboardController } from '../api/console/job-dashboard.controller.js';
import { AuditController } from '../audit/audit.controller.js';
import { AuditModule } from '../audit/audit.module.js';
import { ApiKeysController } from '../auth/api-keys/api-keys.controller.js';
import { AuthModule } from '../auth/auth.module.js';
import { ClientsController } from '../auth/clients/clients.controller.js';
import { GroupsController } from '../auth/oidc/groups.controller.js';
import { SessionController } from '../auth/sessions/session.controller.js';
import { SingleSignOnService } from '../auth/sessions/single-sign-on.service.js';
import { McpServersController, ModelsController } from '../connections/connections.controller.js';
import { ConnectionsModule } from '../connections/connections.module.js';
import { RetryModule } from '../execution/retry/retry.module.js';
import { MessagingModule } from '../messaging/messaging.module.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { OverviewController } from '../monitoring/overview.controller.js';
import { OverviewService } from '../monitoring/overview.service.js';
import { AdminTaskService } from '../monitoring/tasks/admin-task.service.js';
import { TaskInspectionController } from '../monitoring/tasks/task-inspection.controller.js';
import { TasksController } from '../monitoring/tasks/tasks.controller.js';
import { SchedulingModule } from '../scheduling/scheduling.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { BudgetsController } from '../usage/budgets.controller.js';
import { UsageController } from '../usage/usage.controller.js';
import { UsageModule } from '../usage/usage.module.js';
import { WebhooksController } from '../webhooks/webhooks.controller.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';

/** The admin API, the console and the job dashboard. */
@Module({
  imports: [
    AuditModule,
    AuthModule,
    AgentsModule,
    ConnectionsModule,
    MessagingModule,
    RetryModule,
    SchedulingModule,
    TasksModule,
    MonitoringModule,
    SigningModule,
    UsageModule,
    WebhooksModule,
  ],
  controllers: [
    AgentsController,
    ModelsController,
    McpServersController,
    ConfigurationController,
    ClientsController,
    ApiKeysController,
    GroupsController,
    TasksController,
    TaskInspectionController,
    OverviewController,
    UsageController,
    BudgetsController,
    WebhooksController,
    SigningKeysController,
    JwksController,
    AuditController,
    SessionController,
    ConsoleController,
    JobDashboardController,
  ],
  providers: [AdminTaskService, OverviewService, ConfigurationService, SingleSignOnService],
})
export class AdminModule {}
