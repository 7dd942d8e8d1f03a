import { Injectable } from '@nestjs/common';
import { type AgentRequestContext, getTaskScope } from '../agents/agent-request-context.js';
import type { Page } from '../common/pagination.js';
import { isTerminal, State } from '../protocol/states.js';
import type { Task } from '../protocol/types.js';
import { TaskCancellationService } from '../scheduling/task-cancellation.service.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { createTaskNotCancelableError, createTaskNotFoundError } from '../tasks/task-errors.js';
import { TaskEventBus } from '../tasks/task-event-bus.service.js';
import { type TaskListQuery, TaskListRepository } from '../tasks/task-list.repository.js';
import { type ProjectionOptions, projectTask } from '../tasks/task-projection.js';
import { TaskSnapshotRepository } from '../tasks/task-snapshot.repository.js';
import type { TaskSubscription } from '../tasks/task-subscription.js';
import { TaskRepository } from '../tasks/task.repository.js';
import { StreamLifecycleService } from './stream-lifecycle.service.js';

/** Reads, cancels and subscribes to a caller's own tasks. Another caller's task is not found. */
@Injectable()
export class TaskService {
  constructor(
    private readonly tasks: TaskRepository,
    private readonly snapshots: TaskSnapshotRepository,
    private readonly taskLists: TaskListRepository,
    private readonly cancellation: TaskCancellationService,
    private readonly eventBus: TaskEventBus,
    private readonly streams: StreamLifecycleService,
  ) {}

  /** Returns the task as its caller sees it. */
  async getTask(
    context: AgentRequestContext,
    id: string,
    options: ProjectionOptions,
  ): Promise<Task> {
    const task = await this.snapshots.findProjection(getTaskScope(context), id, options);
    if (!task) throw createTaskNotFoundError(id);
    return task;
  }

  /** Returns the task's row and its event log. */
  async findTask(
    context: AgentRequestContext,
    id: string,
    { includeArtifacts = true } = {},
  ): Promise<StoredTask> {
    const [task] = await this.tasks.findAll(getTaskScope(context), [id], includeArtifacts);
    if (!task) throw createTaskNotFoundError(id);
    return task;
  }

  listTasks(
    context: AgentRequestContext,
    query: TaskListQuery,
  ): Promise<Page<StoredTask> & { total: number }> {
    return this.taskLists.list(getTaskScope(context), query);
  }

  /**
   * Canceling a canceled task is not an error.
   *
   * @throws ConflictError if the task has finished in another state.
   */
  async cancelTask(context: AgentRequestContext, id: string): Promise<Task> {
    let task = await this.findTask(context, id);
    if (!isTerminal(task.state)) {
      await this.cancellation.cancel(task);
      task = await this.findTask(context, id);
    }
    if (task.state !== State.canceled) throw createTaskNotCancelableError(task);
    return projectTask(task, task.events);
  }

  /**
   * Opens a subscription that counts toward the caller's `openStreams` and closes with its request.
   *
   * @param getStartSeq Chooses the event after which the subscription starts. By default, the last.
   */
  async subscribe(
    context: AgentRequestContext,
    id: string,
    getStartSeq = (task: StoredTask) => task.seq,
  ): Promise<{ task: StoredTask; subscription: TaskSubscription; startSeq: number }> {
    this.streams.countStream(context);
    const task = await this.findTask(context, id);
    const startSeq = getStartSeq(task);
    const subscription = this.eventBus.subscribe({ id, seq: startSeq });
    this.streams.bindSubscription(context, subscription);
    return { task, subscription, startSeq };
  }
}
