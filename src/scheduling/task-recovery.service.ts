import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { logger } from '../common/logger.js';
import { Settings } from '../infrastructure/config/settings.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { LeaseLoop } from '../infrastructure/lifecycle/lease-loop.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { metrics } from '../infrastructure/telemetry/metrics.js';
import { TaskListRepository } from '../tasks/task-list.repository.js';
import { TaskCancellationService } from './task-cancellation.service.js';
import { type DispatchableTask, TaskLeaseRepository } from './task-lease.repository.js';
import { type EnqueueOptions, TaskQueueService } from './task-queue.service.js';

/** The most dispatch jobs that are enqueued for one agent in one tick. */
const MAX_DISPATCH_JOBS = 500;

/** Polls the database for tasks that a crashed worker or a lost job has left without progress. */
@Injectable()
export class TaskRecoveryService implements OnApplicationBootstrap {
  private readonly loop: LeaseLoop;
  private lastExpiryCheckAt = performance.now();

  constructor(
    private readonly database: DatabaseService,
    private readonly leases: TaskLeaseRepository,
    private readonly queue: TaskQueueService,
    cancellation: TaskCancellationService,
    taskList: TaskListRepository,
    shutdown: ShutdownService,
    settings: Settings,
  ) {
    this.loop = new LeaseLoop(settings, {
      'Requeuing tasks with expired leases': () => this.requeueExpiredLeases(),
      'Replacing lost jobs': () => this.replaceLostJobs(),
      'Dispatching throttled tasks': () => this.dispatchThrottledTasks(),
      'Canceling orphaned tasks': () => cancellation.sweepOrphans(),
      'Merging task counts': () => taskList.mergeCounts(),
    });
    shutdown.onDrain(() => this.loop.stop());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  private async requeueExpiredLeases(): Promise<void> {
    await this.database.ping();
    // After an outage or a stall, every worker, including this one, gets one tick to renew.
    const now = performance.now();
    const elapsedMs = now - this.lastExpiryCheckAt;
    this.lastExpiryCheckAt = now;
    if (elapsedMs > 2 * this.loop.tickMs) return;
    for (;;) {
      const tasks = await this.leases.requeueExpired();
      if (tasks.length === 0) return;
      logger.warn(
        { tasks: tasks.length },
        'Requeued tasks whose lease expired because their worker crashed or stalled',
      );
      metrics.retries.inc({ cause: 'crash' }, tasks.length);
      void this.enqueueTasks(tasks, { isUrgent: true });
    }
  }

  /** While the queue has a backlog, most overdue tasks still have a job, so one page is enough. */
  private async replaceLostJobs(): Promise<void> {
    let tasks = await this.leases.findOverdue();
    if (tasks.length === 0) return;
    const isQueueEmpty = await this.queue.isEmpty();
    while (tasks.length > 0) {
      await this.enqueueTasks(tasks, { isUrgent: false });
      if (!isQueueEmpty) return;
      tasks = await this.leases.findOverdue();
    }
  }

  private async dispatchThrottledTasks(): Promise<void> {
    for (const { agent, permitCount } of await this.leases.countAvailablePermits()) {
      const length = Math.max(0, Math.min(permitCount, MAX_DISPATCH_JOBS));
      await Promise.all(Array.from({ length }, () => this.queue.enqueueDispatchJob(agent)));
    }
  }

  private async enqueueTasks(tasks: DispatchableTask[], options: EnqueueOptions): Promise<void> {
    await Promise.all(tasks.map((task) => this.queue.enqueue(task, options)));
  }
}
