import { Injectable } from '@nestjs/common';
import { Batcher } from '../common/batcher.js';
import { Settings } from '../infrastructure/config/settings.js';
import {
  DatabaseService,
  type StatementExecutor,
} from '../infrastructure/database/database.service.js';
import { State, UNFINISHED_STATES } from '../protocol/states.js';
import type { NewTask } from './new-task.js';
import { appendOutput, MAX_BATCHES_PER_APPEND, type OutputBatch } from './sql/append-output.sql.js';
import { createTasks } from './sql/create-tasks.sql.js';
import { type InheritedState, inheritState } from './sql/inherit-state.sql.js';
import { LINK_RETRY } from './sql/link-retry.sql.js';
import {
  type TaskTransition,
  type TransitionResult,
  transitionTask,
} from './sql/transition-task.sql.js';
import type { StoredTask } from './stored-task.js';
import { createTaskNotFoundError } from './task-errors.js';
import { TaskEventBus } from './task-event-bus.service.js';
import { createStatusEvent, type MessageEvent } from './task-event.js';

export const MAX_BATCH_BYTES = 4 * 1024 * 1024;
/** Matches no event bus, so that every process handles the notification, including this one. */
const NO_PROCESS_ID = 'any';

export type ReplyOptions = Pick<TaskTransition, 'events' | 'messageKey' | 'next'>;

type TransitionExtension = (
  transaction: StatementExecutor,
  result: TransitionResult,
) => Promise<void>;

const MARK_VISIBLE = { name: 'show-task', text: 'UPDATE tasks SET shown = true WHERE id = $1' };

/**
 * Appends to event logs, and publishes the events locally after the commit. It checks no scope: a
 * write needs a `StoredTask` or a lease's epoch, and only a scoped read or a claim returns those.
 */
@Injectable()
export class TaskWriteRepository {
  private readonly createBatcher: Batcher<NewTask, boolean>;
  private readonly appendBatcher: Batcher<OutputBatch, boolean>;
  private readonly leaseMs: number;
  private webhookListener?: (taskId: string) => void;

  constructor(
    private readonly database: DatabaseService,
    private readonly eventBus: TaskEventBus,
    { env }: Settings,
  ) {
    this.leaseMs = env.BATON_LEASE_MS;
    this.createBatcher = new Batcher((newTasks) => createTasks(database, newTasks, this.leaseMs), {
      maxItems: 500,
      maxWeight: MAX_BATCH_BYTES,
      getWeight: (newTask) => newTask.events.length,
    });
    this.appendBatcher = new Batcher((batches) => this.appendBatches(batches), {
      maxItems: MAX_BATCHES_PER_APPEND,
      maxWeight: MAX_BATCH_BYTES,
      getWeight: (batch) => batch.events.length + batch.steps.length,
    });
  }

  /** Sets the one listener that is called when this process writes to a task that has webhooks. */
  onWebhookEvent(listener: (taskId: string) => void): void {
    this.webhookListener = listener;
  }

  /** @returns false if the task's message was accepted before. */
  create(newTask: NewTask): Promise<boolean> {
    return this.createBatcher.add(newTask);
  }

  /** @returns false if the run has lost its lease. */
  async append(batch: OutputBatch): Promise<boolean> {
    const isCommitted = await this.appendBatcher.add(batch);
    // A rejected write may be the retry of one that was committed, but whose response was lost.
    if (!isCommitted) this.eventBus.markStale(batch.taskId);
    else if (batch.events) this.eventBus.publish(batch.taskId, batch.seq, batch.events);
    return isCommitted;
  }

  /**
   * Appends the caller's message, which starts the next turn.
   *
   * @param writeMore Commits further changes together with the message.
   * @returns The updated task, or `undefined` if it has changed since `task` was read.
   */
  async appendReply(
    task: StoredTask,
    event: MessageEvent,
    options: ReplyOptions,
    writeMore?: TransitionExtension,
  ): Promise<StoredTask | undefined> {
    const result = await this.applyTransition(
      {
        ...options,
        taskId: task.id,
        fromStates: [task.state],
        expectedSeq: task.seq,
        toState: State.working,
        statusAt: event.at,
      },
      writeMore,
    );
    if (!result) return undefined;
    return {
      ...task,
      epoch: result.epoch,
      seq: result.seq,
      bytes: result.bytes,
      state: State.working,
      visibleToCaller: true,
      attempts: 0,
      events: [...task.events, event],
    };
  }

  /**
   * Marks a suspended task as queued, without a message.
   *
   * @returns The new epoch, or `undefined` if the task has changed since `task` was read.
   */
  async resume(task: StoredTask): Promise<number | undefined> {
    const event = { ...createStatusEvent(State.working), resumed: true };
    const result = await this.applyTransition({
      taskId: task.id,
      fromStates: [task.state],
      expectedSeq: task.seq,
      toState: event.state,
      statusAt: event.at,
      events: JSON.stringify([event]),
      next: 'queue',
    });
    return result?.epoch;
  }

  /** @returns The new epoch, or `undefined` if the task had already finished. */
  async cancel(taskId: string, next: TaskTransition['next']): Promise<number | undefined> {
    const result = await this.applyTransition(buildCancelTransition(taskId, next));
    return result?.epoch;
  }

  /** Like `cancel`. The commit comes later, so local subscriptions also rely on the notification. */
  async cancelInTransaction(
    transaction: StatementExecutor,
    taskId: string,
    next: TaskTransition['next'],
  ): Promise<number | undefined> {
    const transition = buildCancelTransition(taskId, next);
    const result = await transitionTask(transaction, transition, this.leaseMs, NO_PROCESS_ID);
    return result?.epoch;
  }

  /** Like `create`, for several tasks. */
  createInTransaction(transaction: StatementExecutor, newTasks: NewTask[]): Promise<boolean[]> {
    return createTasks(transaction, newTasks, this.leaseMs);
  }

  /** Like `create`, for a queued task that starts with the state of an earlier try. */
  async createRetry(
    transaction: StatementExecutor,
    newTask: NewTask,
    state: InheritedState,
  ): Promise<boolean> {
    const [isCreated = false] = await this.createInTransaction(transaction, [newTask]);
    if (isCreated) await inheritState(transaction, newTask.task, state);
    return isCreated;
  }

  /** @returns The id of the original's retry, which is not `retryId` if it already had one. */
  async linkRetry(
    transaction: StatementExecutor,
    originalId: string,
    retryId: string,
  ): Promise<string> {
    const [row] = await transaction.write<{ retriedAs: string }>(LINK_RETRY, [originalId, retryId]);
    if (!row) throw createTaskNotFoundError(originalId);
    return row.retriedAs;
  }

  /** Sets `visibleToCaller` before the caller is sent a task whose agent has emitted nothing yet. */
  async markVisible(task: StoredTask): Promise<void> {
    await this.database.write(MARK_VISIBLE, [task.id]);
  }

  private async appendBatches(batches: OutputBatch[]): Promise<boolean[]> {
    const result = await appendOutput(
      this.database,
      batches,
      this.leaseMs,
      this.eventBus.processId,
    );
    for (const taskId of result.taskIdsWithWebhooks) this.webhookListener?.(taskId);
    return result.committed;
  }

  private async applyTransition(
    transition: TaskTransition,
    writeMore?: TransitionExtension,
  ): Promise<TransitionResult | undefined> {
    const { processId } = this.eventBus;
    const execute = async (executor: StatementExecutor) => {
      const result = await transitionTask(executor, transition, this.leaseMs, processId);
      if (result) await writeMore?.(executor, result);
      return result;
    };
    const result = await (writeMore
      ? this.database.runTransaction(execute)
      : execute(this.database));
    if (!result) return undefined;
    this.eventBus.publish(transition.taskId, result.seq, transition.events);
    if (result.hasWebhooks) this.webhookListener?.(transition.taskId);
    return result;
  }
}

function buildCancelTransition(taskId: string, next: TaskTransition['next']): TaskTransition {
  const event = createStatusEvent(State.canceled);
  return {
    taskId,
    fromStates: UNFINISHED_STATES,
    toState: event.state,
    statusAt: event.at,
    events: JSON.stringify([event]),
    next,
  };
}
