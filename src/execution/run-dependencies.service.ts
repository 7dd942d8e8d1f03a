import { Injectable } from '@nestjs/common';
import { Settings } from '../infrastructure/config/settings.js';
import { LlmService } from '../llm/llm.service.js';
import { McpConnectionPool } from '../mcp-client/mcp-connection-pool.service.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';
import { TaskRepository } from '../tasks/task.repository.js';
import { BudgetService } from '../usage/budget.service.js';
import { ModelUsageRepository } from '../usage/model-usage.repository.js';
import { ChildTaskService } from './children/child-task.service.js';

/** The providers that `TaskRun` and `RunTurn` use. Those are created per run, outside of Nest. */
@Injectable()
export class RunDependencies {
  constructor(
    readonly settings: Settings,
    readonly tasks: TaskRepository,
    readonly taskWriter: TaskWriteRepository,
    readonly childTasks: ChildTaskService,
    readonly llm: LlmService,
    readonly mcpConnectionPool: McpConnectionPool,
    readonly modelUsage: ModelUsageRepository,
    readonly budgets: BudgetService,
  ) {}
}
