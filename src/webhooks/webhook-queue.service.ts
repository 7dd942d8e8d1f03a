import { InjectQueue } from '@nestjs/bullmq';
import { Injectable } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lease } from '../infrastructure/lifecycle/lease-renewer.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { sampleJobRetention } from '../infrastructure/queue/job-retention.js';
import { logQueueError, withQueueTimeout } from '../infrastructure/queue/queue-errors.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';

export const WEBHOOK_QUEUE = 'webhooks';

export interface WebhookJob {
  /** The tasks whose webhooks may have undelivered events. */
  taskIds: string[];
  /** In a retry job, the webhook that it is for, with its epoch during the backoff. */
  backoff?: Lease;
}

/** The pause between flushes. A job costs more than a delivery, so under load tasks share jobs. */
const LINGER_MS = 20;
const MAX_TASKS_PER_JOB = 500;

/** Enqueues webhook jobs. Enqueuing never rejects, because `WebhookProcessor` replaces a lost job. */
@Injectable()
export class WebhookQueueService {
  private readonly pendingTaskIds = new Set<string>();
  private activeFlush?: Promise<void>;

  constructor(
    @InjectQueue(WEBHOOK_QUEUE) private readonly queue: Queue<WebhookJob>,
    taskWriter: TaskWriteRepository,
    shutdown: ShutdownService,
  ) {
    queue.on('error', logQueueError);
    taskWriter.onWebhookEvent((taskId) => this.enqueueDelivery(taskId));
    shutdown.onDrain(() => this.activeFlush);
  }

  enqueueDelivery(taskId: string): void {
    this.pendingTaskIds.add(taskId);
    this.activeFlush ??= this.flushPendingTasks();
  }

  enqueueRetry(job: WebhookJob, delayMs: number): Promise<void> {
    return this.addJob('retry', job, delayMs);
  }

  private async flushPendingTasks(): Promise<void> {
    while (this.pendingTaskIds.size > 0) {
      const taskIds = [...this.pendingTaskIds];
      this.pendingTaskIds.clear();
      while (taskIds.length > 0) {
        await this.addJob('deliver', { taskIds: taskIds.splice(0, MAX_TASKS_PER_JOB) });
      }
      await sleep(LINGER_MS);
    }
    this.activeFlush = undefined;
  }

  private async addJob(name: string, job: WebhookJob, delayMs = 0): Promise<void> {
    const adding = this.queue.add(name, job, { delay: delayMs, ...sampleJobRetention() });
    await withQueueTimeout(adding).catch(logQueueError);
  }
}
