import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { AgentRepository } from '../agents/agent.repository.js';
import { getErrorMessage } from '../common/error-utils.js';
import { logger } from '../common/logger.js';
import { Settings } from '../infrastructure/config/settings.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { LeaseLoop } from '../infrastructure/lifecycle/lease-loop.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { isInterrupted, STATES } from '../protocol/states.js';
import { SQL_IS_UNFINISHED } from '../tasks/entities/task.entity.js';
import { CANCELABLE_TASK_COLUMNS, RECOVERY_PAGE_SIZE } from './sql/fragments.js';
import { type CancelableTask, TaskCancellationService } from './task-cancellation.service.js';

/** The root tasks of the row of `agent_deletions` that is aliased `deletion`. */
const SQL_TASKS_OF_DELETION = `tasks WHERE agent = deletion.slug AND parent_id IS NULL
  AND (SELECT number FROM agent_revisions WHERE id = revision_id) <= deletion.last_revision`;

const FIND_SUSPENDED_OR_DELAYED_TASKS = {
  name: 'find-suspended-or-delayed-tasks-of-deleted-agents',
  text: `
    SELECT task.* FROM agent_deletions deletion, LATERAL (
      SELECT ${CANCELABLE_TASK_COLUMNS} FROM ${SQL_TASKS_OF_DELETION}
        AND (state IN ('${STATES.filter(isInterrupted).join("', '")}')
          OR queued_at > now() AND isfinite(queued_at) AND ${SQL_IS_UNFINISHED})
      LIMIT ${RECOVERY_PAGE_SIZE}
    ) task LIMIT ${RECOVERY_PAGE_SIZE}`,
};

/** The delay covers a message that was authorized before the deletion, and committed after it. */
const DELETE_FINISHED_DELETIONS = {
  name: 'delete-finished-agent-deletions',
  text: `
    DELETE FROM agent_deletions deletion WHERE deleted_at < now() - interval '1 hour'
      AND NOT EXISTS (SELECT FROM ${SQL_TASKS_OF_DELETION} AND ${SQL_IS_UNFINISHED})`,
};

/**
 * Cancels the suspended and the delayed root tasks of deleted agents, which nobody can answer or
 * cancel. It also polls, because a running task may suspend later, and a node may crash after
 * it has deleted an agent.
 */
@Injectable()
export class DeletedAgentTasksService implements OnApplicationBootstrap {
  private readonly loop: LeaseLoop;

  constructor(
    private readonly database: DatabaseService,
    private readonly cancellation: TaskCancellationService,
    private readonly shutdown: ShutdownService,
    agents: AgentRepository,
    settings: Settings,
  ) {
    this.loop = new LeaseLoop(settings, {
      'Canceling the tasks of deleted agents': () => this.sweepDeletions(),
    });
    shutdown.onDrain(() => this.loop.stop());
    agents.setDeletionListener(() => this.handleDeletion());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  /** The deletion's response waits for one page. The polling cancels the rest. */
  private async handleDeletion(): Promise<void> {
    try {
      await this.cancelNextPage();
    } catch (error) {
      logger.warn(
        { reason: getErrorMessage(error) },
        'Failed to cancel the tasks of a deleted agent; periodic recovery will cancel them',
      );
    }
  }

  private async sweepDeletions(): Promise<void> {
    let hasMore = true;
    while (hasMore && !this.shutdown.isShuttingDown) hasMore = await this.cancelNextPage();
    if (!hasMore) await this.database.write(DELETE_FINISHED_DELETIONS);
  }

  /** @returns Whether the page was full. */
  private async cancelNextPage(): Promise<boolean> {
    const tasks = await this.database.read<CancelableTask>(FIND_SUSPENDED_OR_DELAYED_TASKS, []);
    for (const task of tasks) await this.cancellation.cancel(task);
    return tasks.length === RECOVERY_PAGE_SIZE;
  }
}
