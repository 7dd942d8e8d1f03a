import { Injectable } from '@nestjs/common';
import { getAgentKind } from '../agents/agent-loader.service.js';
import { AgentRepository } from '../agents/agent.repository.js';
import { logger } from '../common/logger.js';
import {
  DatabaseService,
  type StatementExecutor,
} from '../infrastructure/database/database.service.js';
import { State } from '../protocol/states.js';
import { TaskStatsService } from '../tasks/stats/task-stats.service.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { getMinTaskId } from '../tasks/task-id.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';
import { ParentResumeService } from './parent-resume.service.js';
import { FIND_ORPHANED_CHILDREN } from './sql/find-orphaned-children.sql.js';
import { LIST_UNFINISHED_CHILDREN } from './sql/list-unfinished-children.sql.js';
import { TaskQueueService } from './task-queue.service.js';

export type CancelableTask = Pick<StoredTask, 'id' | 'agent' | 'revisionId'>;

interface UnfinishedChild extends CancelableTask {
  isOrphaned: boolean;
  isFullPage: boolean;
}

/** Calls `writeCancellation` inside a transaction, and returns its result after the commit. */
type TransactionRunner = (
  writeCancellation: (transaction: StatementExecutor) => Promise<number | undefined>,
) => Promise<number | undefined>;

const MIN_TASK_ID = getMinTaskId(0);

/**
 * Cancels tasks, and the children of finished tasks. A task whose agent has a cleanup handler is
 * queued for one more run, so that a crash cannot skip the cleanup.
 */
@Injectable()
export class TaskCancellationService {
  private sweepCursor = MIN_TASK_ID;

  constructor(
    private readonly database: DatabaseService,
    private readonly taskWriter: TaskWriteRepository,
    private readonly agents: AgentRepository,
    private readonly queue: TaskQueueService,
    private readonly taskStats: TaskStatsService,
    private readonly parentResume: ParentResumeService,
  ) {}

  /**
   * Cancels the task and its descendants. A task that has finished is left unchanged.
   *
   * @param runInTransaction Commits other changes together with the task's cancellation.
   */
  async cancel(task: CancelableTask, runInTransaction?: TransactionRunner): Promise<void> {
    await this.cancelSubtree(task, runInTransaction);
    await this.parentResume.resumeAncestors(task.id);
  }

  /** Does nothing unless the parent has finished. */
  async cancelOrphanedChildren(parentId: string): Promise<void> {
    const children = await this.database.read<CancelableTask>(FIND_ORPHANED_CHILDREN, [parentId]);
    for (const child of children) await this.cancelSubtree(child);
  }

  /** Checks the next page of unfinished children for orphans that a crash or a race has left. */
  async sweepOrphans(): Promise<void> {
    const children = await this.database.read<UnfinishedChild>(LIST_UNFINISHED_CHILDREN, [
      this.sweepCursor,
    ]);
    const lastChild = children.at(-1);
    this.sweepCursor = lastChild?.isFullPage ? lastChild.id : MIN_TASK_ID;
    for (const child of children) {
      if (child.isOrphaned) await this.cancelSubtree(child);
    }
  }

  private async cancelSubtree(
    { id, agent, revisionId }: CancelableTask,
    runInTransaction?: TransactionRunner,
  ): Promise<void> {
    const revision = await this.agents.findRevision(revisionId);
    const next = revision && getAgentKind(revision).hasCleanUp ? 'queue' : 'none';
    const epoch = await (runInTransaction
      ? runInTransaction((transaction) =>
          this.taskWriter.cancelInTransaction(transaction, id, next),
        )
      : this.taskWriter.cancel(id, next));
    if (!epoch) return;
    this.taskStats.recordFinishedTask(agent, State.canceled);
    logger.info({ taskId: id, agent }, 'A task was canceled');
    if (next === 'queue') void this.queue.enqueue({ id, agent, epoch }, { isUrgent: true });
    await this.cancelOrphanedChildren(id);
  }
}
