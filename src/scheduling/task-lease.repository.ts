import { Injectable } from '@nestjs/common';
import { Batcher } from '../common/batcher.js';
import { Settings } from '../infrastructure/config/settings.js';
import {
  DatabaseService,
  type PreparedStatement,
} from '../infrastructure/database/database.service.js';
import {
  type Lease,
  type LeaseRenewal,
  LeaseRenewer,
} from '../infrastructure/lifecycle/lease-renewer.js';
import { NODE_NAME } from '../infrastructure/lifecycle/node-name.js';
import type { TaskHandoverEntity } from '../tasks/entities/task-handover.entity.js';
import type { TaskEntity } from '../tasks/entities/task.entity.js';
import { parseTaskRow, type StoredTask, type TaskRow } from '../tasks/stored-task.js';
import { CLAIM_ISOLATED_TASK } from './sql/claim-isolated-task.sql.js';
import { CLAIM_TASKS } from './sql/claim-tasks.sql.js';
import { CLAIM_THROTTLED_TASK } from './sql/claim-throttled-task.sql.js';
import { COUNT_AVAILABLE_PERMITS } from './sql/count-available-permits.sql.js';
import { EXPIRE_LEASES } from './sql/expire-leases.sql.js';
import { FIND_DELAYED_TASK } from './sql/find-delayed-task.sql.js';
import { FIND_OVERDUE_TASKS } from './sql/find-overdue-tasks.sql.js';
import { REACQUIRE_PERMIT } from './sql/reacquire-permit.sql.js';
import { RELEASE_PERMIT } from './sql/release-permit.sql.js';
import { REQUEUE_TASK } from './sql/requeue-task.sql.js';

/** The fields needed to enqueue a job for a task. */
export interface DispatchableTask extends Lease {
  agent: string;
  /** The task may have caused workers to crash, so it must run in its own process. */
  isIsolated?: boolean;
}

export interface DelayedTask extends DispatchableTask {
  /** The time until the task is due. */
  delayMs: number;
}

export interface RequeueOptions {
  /** The run failed, which increments the task's `attempts`. */
  failed: boolean;
  /** The minimum delay before the next run. */
  delayMs: number;
  /** The run ended without crashing its process, so the task no longer needs isolation. */
  resetCrashCount?: boolean;
  /** The worker could not load the task's revision. */
  isLoadFailure?: boolean;
  /** Recorded with the handover, truncated to `MAX_REASON_LENGTH`. */
  reason?: string;
}

interface ClaimRequest {
  id: string;
  job: string;
}

const MAX_REASON_LENGTH = 1000;

/**
 * Leases tasks to workers, and renews, releases and revokes the leases. A claim increments the
 * task's epoch. Its `job` parameter is recorded as `TaskHandoverEntity.job`.
 */
@Injectable()
export class TaskLeaseRepository {
  private readonly leaseMs: number;
  private readonly renewer: LeaseRenewer;
  private readonly claimBatcher = new Batcher(
    (requests: ClaimRequest[]) => this.claimTasks(requests),
    { maxItems: 64 },
  );

  constructor(
    private readonly database: DatabaseService,
    { env }: Settings,
  ) {
    this.leaseMs = env.BATON_LEASE_MS;
    this.renewer = new LeaseRenewer(
      database,
      { table: 'tasks', deadlineColumn: 'lease_until' },
      this.leaseMs,
    );
  }

  /**
   * @returns `undefined` if the task is not due, needs isolation, or has an agent with a
   *   `concurrency` limit. In the last case it becomes throttled; see `claimThrottled`.
   */
  claimTask(id: string, job: string): Promise<StoredTask | undefined> {
    return this.claimBatcher.add({ id, job });
  }

  /** @returns `undefined` if the task is not due. */
  claimIsolated(id: string, job: string): Promise<StoredTask | undefined> {
    return this.executeClaim(CLAIM_ISOLATED_TASK, id, job);
  }

  /** Claims the agent's oldest throttled task, if it has one and a permit is available. */
  claimThrottled(agent: string, job: string): Promise<StoredTask | undefined> {
    return this.executeClaim(CLAIM_THROTTLED_TASK, agent, job);
  }

  /** Counts the throttled tasks that could be claimed now. An agent over its limit is negative. */
  countAvailablePermits(): Promise<{ agent: string; permitCount: number }[]> {
    return this.database.write(COUNT_AVAILABLE_PERMITS);
  }

  /** @returns `undefined` unless the task is queued with a delay that has not passed. */
  async findDelayed(id: string): Promise<DelayedTask | undefined> {
    const [task] = await this.database.read<DelayedTask>(FIND_DELAYED_TASK, [id]);
    return task;
  }

  renewLeases(renewals: LeaseRenewal[]): Promise<void> {
    return this.renewer.renewLeases(renewals);
  }

  /** Releases the task's concurrency permit during a child call. The task keeps its lease. */
  async releasePermit({ id, epoch }: Lease): Promise<void> {
    await this.database.write(RELEASE_PERMIT, [id, epoch]);
  }

  /**
   * Reacquires the task's concurrency permit after a child call.
   *
   * @returns false if the agent is at its limit. No throttled task is then claimed before this one
   *   has its permit.
   */
  async tryReacquirePermit({ id, epoch, agent }: DispatchableTask): Promise<boolean> {
    const [row] = await this.database.write<Pick<TaskEntity, 'permitState'>>(REACQUIRE_PERMIT, [
      id,
      epoch,
      agent,
    ]);
    return !row?.permitState;
  }

  /**
   * Releases the lease and marks the task as queued. The caller enqueues its job.
   *
   * @returns `undefined` if the lease was already lost.
   */
  async requeueTask(lease: Lease, options: RequeueOptions): Promise<DispatchableTask | undefined> {
    const { failed, delayMs, resetCrashCount = false, reason } = options;
    const kind = getHandoverKind(options);
    const [task] = await this.database.write<DispatchableTask>(REQUEUE_TASK, [
      lease.id,
      lease.epoch,
      failed ? 1 : 0,
      delayMs,
      // An isolated task would keep its concurrency permit for the whole delay.
      resetCrashCount || kind === 'postponed',
      kind,
      NODE_NAME,
      JSON.stringify(reason?.slice(0, MAX_REASON_LENGTH)),
    ]);
    return task;
  }

  /** Requeues one page of the tasks whose lease has expired, and increments their `attempts`. */
  requeueExpired(): Promise<DispatchableTask[]> {
    return this.database.write(EXPIRE_LEASES, [this.leaseMs]);
  }

  /** Finds one page of the tasks queued for longer than a lease, and resets their `queuedAt`. */
  findOverdue(): Promise<DispatchableTask[]> {
    return this.database.write(FIND_OVERDUE_TASKS, [this.leaseMs]);
  }

  private async executeClaim(
    statement: PreparedStatement,
    taskIdOrAgent: string,
    job: string,
  ): Promise<StoredTask | undefined> {
    const values = [taskIdOrAgent, this.leaseMs, NODE_NAME, job];
    const [row] = await this.database.write<TaskRow>(statement, values);
    return row && parseTaskRow(row);
  }

  private async claimTasks(requests: ClaimRequest[]): Promise<(StoredTask | undefined)[]> {
    const ids = requests.map((request) => request.id);
    const jobs = requests.map((request) => request.job);
    const values = [ids, this.leaseMs, NODE_NAME, jobs];
    const rows = await this.database.write<TaskRow>(CLAIM_TASKS, values);
    const tasksById = new Map(rows.map((row) => [row.id, parseTaskRow(row)]));
    // If a batch has two requests for one task, only the first receives it.
    return ids.map((id) => {
      const task = tasksById.get(id);
      tasksById.delete(id);
      return task;
    });
  }
}

function getHandoverKind({
  failed,
  delayMs,
  isLoadFailure,
}: RequeueOptions): TaskHandoverEntity['kind'] {
  if (isLoadFailure) return 'load-failed';
  if (failed) return 'failed';
  return delayMs > 0 ? 'postponed' : 'handed-over';
}
