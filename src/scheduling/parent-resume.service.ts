import { Injectable } from '@nestjs/common';
import { isObject } from '../common/is-object.js';
import { isInterrupted } from '../protocol/states.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';
import { UnscopedTaskRepository } from '../tasks/unscoped-task.repository.js';
import { TaskQueueService } from './task-queue.service.js';

/**
 * Resumes a parent that is suspended on a child's question after that question has become stale:
 * the child was canceled, or its authorization was completed out of band. The parent and the child
 * each check after their own commit, so at least one of them sees both changes.
 */
@Injectable()
export class ParentResumeService {
  constructor(
    private readonly unscopedTasks: UnscopedTaskRepository,
    private readonly taskWriter: TaskWriteRepository,
    private readonly queue: TaskQueueService,
  ) {}

  async resumeAncestors(childId: string): Promise<void> {
    const child = await this.unscopedTasks.find(childId);
    await this.resumeIfQuestionStale(child?.parentId);
  }

  /** Requeues the task if it is suspended on a stale question, and then checks its parent. */
  async resumeIfQuestionStale(taskId: string | null | undefined): Promise<void> {
    const entity = taskId ? await this.unscopedTasks.find(taskId) : undefined;
    if (!entity || !isInterrupted(entity.state)) return;
    const task = await this.unscopedTasks.loadEvents(entity, false);
    if (!(await this.hasStaleQuestion(task))) return;

    const epoch = await this.taskWriter.resume(task);
    if (!epoch) return;
    void this.queue.enqueue({ id: task.id, agent: task.agent, epoch }, { isUrgent: true });
    await this.resumeIfQuestionStale(entity.parentId);
  }

  /** A forwarded question has the child's id, and its `seq` at that time, in `metadata.via`. */
  private async hasStaleQuestion(task: StoredTask): Promise<boolean> {
    const lastEvent = task.events.at(-1);
    const source = lastEvent?.type === 'status' ? lastEvent.message?.metadata?.via : undefined;
    if (!isObject(source)) return false;
    const child = await this.unscopedTasks.find(String(source.taskId));
    return child?.parentId === task.id && child.seq !== source.seq;
  }
}
