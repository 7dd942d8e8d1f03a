import { Injectable } from '@nestjs/common';
import { ConflictError } from '../../common/errors.js';
import { validateInput } from '../../common/validation.js';
import { TaskStream } from '../../messaging/task-stream.js';
import { TaskService } from '../../messaging/task.service.js';
import { protoInteger } from '../../protocol/proto-json.js';
import { formatState, isTerminal } from '../../protocol/states.js';
import type { Task } from '../../protocol/types.js';
import { listTransitions, projectTask, type Transition } from '../../tasks/task-projection.js';
import type { A2aRequestContext } from './a2a-context.js';
import type { Params } from './params.dto.js';

export interface TaskList {
  tasks: Task[];
  nextPageToken: string;
  pageSize: number;
  totalSize: number;
}

/** Translates the A2A operations on existing tasks. */
@Injectable()
export class TaskOperationsService {
  constructor(private readonly tasks: TaskService) {}

  getTask(context: A2aRequestContext, { id, historyLength }: Params<'task'>): Promise<Task> {
    return this.tasks.getTask(context, id, { historyLength });
  }

  async listTasks(context: A2aRequestContext, params: Params<'listTasks'>): Promise<TaskList> {
    const { pageSize, includeArtifacts = false } = params;
    const page = await this.tasks.listTasks(context, {
      contextId: params.contextId,
      state: params.status,
      since: params.statusTimestampAfter,
      limit: pageSize,
      after: params.pageToken,
      includeArtifacts,
    });
    const tasks = page.items.map((storedTask) => {
      const task = projectTask(storedTask, storedTask.events, params);
      return { ...task, artifacts: includeArtifacts ? (task.artifacts ?? []) : undefined };
    });
    return { tasks, nextPageToken: page.nextCursor ?? '', pageSize, totalSize: page.total };
  }

  cancelTask(context: A2aRequestContext, { id }: Params<'task'>): Promise<Task> {
    return this.tasks.cancelTask(context, id);
  }

  /** With `Last-Event-ID`, the stream resumes after that event, even if the task has finished. */
  async subscribeToTask(context: A2aRequestContext, { id }: Params<'task'>): Promise<TaskStream> {
    const { lastEventId } = context;
    const { task, subscription, startSeq } = await this.tasks.subscribe(
      context,
      id,
      ({ seq, state }) => {
        if (lastEventId) return validateInput(protoInteger(1, seq), lastEventId, 'Last-Event-ID');
        if (!isTerminal(state)) return seq;
        throw new ConflictError(
          'task-finished',
          `Task ${id} is already ${formatState(state)}. Get the task to read its result.`,
        );
      },
    );
    return TaskStream.createForSubscription(task, subscription, startSeq);
  }

  async listTransitions(
    context: A2aRequestContext,
    { id }: Params<'task'>,
  ): Promise<{ transitions: Transition[] }> {
    const { events } = await this.tasks.findTask(context, id, { includeArtifacts: false });
    return { transitions: listTransitions(events) };
  }
}
