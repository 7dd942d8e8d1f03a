import { OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import type { OnApplicationBootstrap } from '@nestjs/common';
import type { Job } from 'bullmq';
import { Batcher } from '../common/batcher.js';
import { getErrorMessage } from '../common/error-utils.js';
import { logger } from '../common/logger.js';
import { Semaphore } from '../common/semaphore.js';
import { withTimeout } from '../common/timeout.js';
import { Settings } from '../infrastructure/config/settings.js';
import { LeaseLoop } from '../infrastructure/lifecycle/lease-loop.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { logQueueError } from '../infrastructure/queue/queue-errors.js';
import type { ClaimedWebhook } from './claimed-webhook.js';
import { WebhookDeliveryService } from './webhook-delivery.service.js';
import { WebhookLeaseRepository } from './webhook-lease.repository.js';
import { WEBHOOK_QUEUE, type WebhookJob, WebhookQueueService } from './webhook-queue.service.js';

/** The limit applies to each pair of owner and origin, so a slow receiver delays no other. */
const MAX_CONCURRENT_PER_ORIGIN = 512;

/**
 * Claims webhooks and starts their deliveries. A job completes as soon as its webhooks are claimed,
 * so a slow receiver does not block the queue.
 */
@Processor(WEBHOOK_QUEUE, { runRetryDelay: 500, drainDelay: 1 })
export class WebhookProcessor extends WorkerHost implements OnApplicationBootstrap {
  private readonly activeDeliveries = new Map<ClaimedWebhook, Promise<void>>();
  private readonly originSemaphores = new Map<string, Semaphore>();
  private readonly claimBatcher = new Batcher(
    (taskIds: string[]) => this.startDeliveries(taskIds),
    { maxItems: 500 },
  );
  private readonly loop: LeaseLoop;

  constructor(
    private readonly leases: WebhookLeaseRepository,
    private readonly delivery: WebhookDeliveryService,
    private readonly queue: WebhookQueueService,
    private readonly shutdown: ShutdownService,
    private readonly settings: Settings,
  ) {
    super();
    this.loop = new LeaseLoop(settings, {
      'Renewing webhook leases': () => leases.renewLeases([...this.activeDeliveries.keys()]),
      'Enqueuing overdue webhooks': () => this.enqueueOverdueWebhooks(),
    });
    shutdown.onDrain(() => this.drainDeliveries());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  async process({ data }: Job<WebhookJob>): Promise<void> {
    // A retry job can be early by the database's clock, and could then claim nothing.
    const delayMs = data.backoff && (await this.leases.readBackoffMs(data.backoff));
    if (delayMs) return this.queue.enqueueRetry(data, delayMs);
    await Promise.all(data.taskIds.map((taskId) => this.claimBatcher.add(taskId)));
  }

  @OnWorkerEvent('error')
  onError(error: Error): void {
    logQueueError(error);
  }

  /** @returns An empty array, because the callers of `claimBatcher` need no result. */
  private async startDeliveries(taskIds: string[]): Promise<void[]> {
    if (this.shutdown.isShuttingDown) {
      for (const taskId of taskIds) this.queue.enqueueDelivery(taskId);
      return [];
    }
    for (const webhook of await this.leases.claimWebhooks(taskIds)) {
      this.activeDeliveries.set(webhook, this.runDelivery(webhook));
    }
    return [];
  }

  private async runDelivery(webhook: ClaimedWebhook): Promise<void> {
    const originKey = `${webhook.owner} ${webhook.origin}`;
    const semaphore = this.originSemaphores.getOrInsertComputed(
      originKey,
      () => new Semaphore(MAX_CONCURRENT_PER_ORIGIN),
    );
    await semaphore.acquire();
    try {
      const isStopping = () => this.shutdown.isShuttingDown;
      const mayHaveMoreEvents = await this.delivery.deliverEvents(webhook, isStopping);
      // A job that arrived during the lease could not claim the webhook, so this worker claims again.
      if (mayHaveMoreEvents) await this.claimBatcher.add(webhook.taskId);
    } catch (error) {
      logger.warn(
        { webhook: webhook.id, reason: getErrorMessage(error) },
        'Failed to process a webhook; the next sweep after its lease expires will enqueue it',
      );
    } finally {
      this.activeDeliveries.delete(webhook);
      semaphore.release();
      if (semaphore.isIdle) this.originSemaphores.delete(originKey);
    }
  }

  private async enqueueOverdueWebhooks(): Promise<void> {
    for await (const taskId of this.leases.findOverdueTaskIds()) this.queue.enqueueDelivery(taskId);
  }

  /** The loop stops last, because the deliveries need their leases renewed until they finish. */
  private async drainDeliveries(): Promise<void> {
    await this.worker.pause(true);
    const deliveries = Promise.all(this.activeDeliveries.values());
    await withTimeout(deliveries, this.settings.env.BATON_DRAIN_MS, () => {});
    this.loop.stop();
  }
}
