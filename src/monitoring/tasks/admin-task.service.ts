import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { AgentRepository } from '../../agents/agent.repository.js';
import type { Actor } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { AccessControlService } from '../../auth/access-control.service.js';
import { ClientRepository } from '../../auth/clients/client.repository.js';
import { ConflictError } from '../../common/errors.js';
import { isUuid } from '../../common/validation.js';
import { TaskRetryService } from '../../execution/retry/task-retry.service.js';
import { createTransactionExecutor } from '../../infrastructure/database/database.service.js';
import { MessagingService } from '../../messaging/messaging.service.js';
import { formatState, isTerminal, State } from '../../protocol/states.js';
import {
  type CancelableTask,
  TaskCancellationService,
} from '../../scheduling/task-cancellation.service.js';
import type { TaskEntity } from '../../tasks/entities/task.entity.js';
import type { MessageEvent } from '../../tasks/task-event.js';
import { TaskWriteRepository } from '../../tasks/task-write.repository.js';
import { UnscopedTaskRepository } from '../../tasks/unscoped-task.repository.js';

/** An operator's actions on any caller's task. Each commits together with its audit entry. */
@Injectable()
export class AdminTaskService {
  constructor(
    private readonly audit: AuditService,
    private readonly taskWriter: TaskWriteRepository,
    private readonly unscopedTasks: UnscopedTaskRepository,
    private readonly retries: TaskRetryService,
    private readonly clients: ClientRepository,
    private readonly cancellation: TaskCancellationService,
    private readonly agents: AgentRepository,
    private readonly messaging: MessagingService,
    private readonly accessControl: AccessControlService,
  ) {}

  cancelTask(actor: Actor, task: CancelableTask): Promise<void> {
    const auditEntry = {
      actor,
      action: 'task.cancel',
      target: task.id,
      details: { agent: task.agent },
    };
    return this.cancellation.cancel(task, (writeCancellation) =>
      this.audit.runOperation(auditEntry, (manager) =>
        writeCancellation(createTransactionExecutor(manager)),
      ),
    );
  }

  /**
   * A terminal state is final, so a retry is a new task with the same first message, owner and
   * context, on the agent's current revision.
   *
   * @param fromStart Repeats the steps and the child tasks that the original finished.
   * @returns The id of the new task.
   * @throws ConflictError if the task cannot be retried.
   */
  async retryTask(actor: Actor, row: TaskEntity, fromStart: boolean): Promise<string> {
    await this.assertRetryable(row);
    const original = await this.unscopedTasks.loadEvents(row);
    const { message, request } = original.events[0] as MessageEvent;
    const agent = await this.agents.find(original.agent);
    const plan = await this.retries.planRetry(original, agent, fromStart);
    const { task } = await this.messaging.submitMessage(agent, {
      scope: original,
      message: { ...message, messageId: randomUUID(), taskId: undefined },
      request: { ...request, ...plan.request },
      blocking: false,
      messageKey: undefined,
      limits: await this.accessControl.getOwnerLimits(original.owner),
      insertTask: (newTask) => {
        const retryId = newTask.task.id;
        const details = { agent: original.agent, newTask: retryId, fromStart };
        const auditEntry = { actor, action: 'task.retry', target: original.id, details };
        return this.audit.runOperation(auditEntry, async (manager) => {
          const transaction = createTransactionExecutor(manager);
          await this.taskWriter.createRetry(transaction, newTask, plan.state);
          const retriedAs = await this.taskWriter.linkRetry(transaction, original.id, retryId);
          if (retriedAs !== retryId) throw createAlreadyRetriedError(original.id, retriedAs);
          return true;
        });
      },
    });
    return task.id;
  }

  private async assertRetryable(task: TaskEntity): Promise<void> {
    const { id, state, owner, parentId, retriedAs } = task;
    if (parentId) {
      const rootTaskId = await this.unscopedTasks.findRootId(task);
      const message = `Task ${id} is a child task. Retry its root, task ${rootTaskId}.`;
      throw new ConflictError('task-is-child', message, { details: { rootTaskId } });
    }
    if (retriedAs) throw createAlreadyRetriedError(id, retriedAs);
    if (!isTerminal(state) || state === State.completed) {
      throw new ConflictError(
        'task-not-retryable',
        `Task ${id} is ${formatState(state)}. Only a failed, rejected or canceled task can be retried.`,
      );
    }
    if (isUuid(owner) && !(await this.clients.find(owner))) {
      throw new ConflictError(
        'owner-deleted',
        `Task ${id} belongs to the client ${owner}, which has been deleted.`,
      );
    }
  }
}

function createAlreadyRetriedError(taskId: string, retriedAs: string): ConflictError {
  const message = `Task ${taskId} has already been retried as task ${retriedAs}.`;
  return new ConflictError('task-already-retried', message, { details: { retriedAs } });
}
