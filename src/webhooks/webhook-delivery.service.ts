import { Injectable } from '@nestjs/common';
import { Settings } from '../infrastructure/config/settings.js';
import { isTerminal } from '../protocol/states.js';
import { TaskEventBus } from '../tasks/task-event-bus.service.js';
import type { ClaimedWebhook, DeliveryAttempt, DeliveryProgress } from './claimed-webhook.js';
import { WebhookLeaseRepository } from './webhook-lease.repository.js';
import { buildPayload, isSentAsFullTask, type LogSlice } from './webhook-payload.js';
import { WebhookQueueService } from './webhook-queue.service.js';
import { getRetryDelayMs } from './webhook-retry.js';
import { WebhookSenderService } from './webhook-sender.service.js';

const HTTP_GONE = 410;

/** Delivers a task's events to one claimed webhook, in order and one at a time. */
@Injectable()
export class WebhookDeliveryService {
  constructor(
    private readonly leases: WebhookLeaseRepository,
    private readonly eventBus: TaskEventBus,
    private readonly sender: WebhookSenderService,
    private readonly queue: WebhookQueueService,
    private readonly settings: Settings,
  ) {}

  /**
   * Delivers events up to at most `webhook.headSeq`, and then releases the lease. Each delivery is
   * recorded before the next is sent, so a crash repeats at most one.
   *
   * @param isStopping Checked before each event, to release the lease early.
   * @returns Whether more events may be ready for delivery.
   */
  async deliverEvents(webhook: ClaimedWebhook, isStopping: () => boolean): Promise<boolean> {
    const log = await this.readLogSlice(webhook);
    const lastSeq = Math.min(webhook.headSeq, log.afterSeq + log.events.length);
    const isDone = lastSeq === webhook.headSeq && isTerminal(webhook.taskState);
    let lastAttempt: DeliveryAttempt | undefined;

    for (let seq = webhook.seq + 1; seq <= lastSeq; seq++) {
      if (isStopping()) return this.recordProgress(webhook, { seq: seq - 1, releaseDelayMs: 0 });
      const payload = buildPayload(webhook, seq, log);
      if (!payload) continue;
      const attempt = await this.sender.sendPayload(webhook, seq, payload);
      if (attempt.error !== undefined) {
        await this.recordFailure(webhook, attempt);
        return false;
      }
      if (seq === lastSeq) {
        // The last attempt is recorded in the same write as the release of the lease.
        lastAttempt = attempt;
        break;
      }
      if (!(await this.recordProgress(webhook, { seq, attempt }))) return false;
      webhook.failures = 0;
      webhook.failingMs = 0;
    }

    const isRecorded = await this.recordProgress(webhook, {
      seq: lastSeq,
      attempt: lastAttempt,
      state: isDone ? 'done' : 'active',
      releaseDelayMs: 0,
    });
    return isRecorded && !isDone;
  }

  /** Reads the next page of the log, or the whole log if a payload must contain the full task. */
  private async readLogSlice(webhook: ClaimedWebhook): Promise<LogSlice> {
    const { taskId, seq, firstSeq, headSeq } = webhook;
    if (seq >= firstSeq) {
      const events = await this.eventBus.readLog(taskId, seq, seq + 1);
      const needsFullTask = events.some((event) => isSentAsFullTask(webhook, event));
      if (!needsFullTask) return { afterSeq: seq, events };
    }
    return { afterSeq: 0, events: await this.eventBus.readLog(taskId, 0, headSeq) };
  }

  /**
   * Also refreshes `webhook.target`, so that a replaced config applies from the next event.
   *
   * @returns false if the webhook was deleted or its lease is lost.
   */
  private async recordProgress(
    webhook: ClaimedWebhook,
    progress: DeliveryProgress,
  ): Promise<boolean> {
    const target = await this.leases.recordProgress(webhook, progress);
    if (target) webhook.target = target;
    return target !== undefined;
  }

  /** Releases the lease, and either schedules a retry or marks the webhook as `gone` or `dead`. */
  private async recordFailure(webhook: ClaimedWebhook, attempt: DeliveryAttempt): Promise<void> {
    const seq = attempt.seq - 1;
    const isGone = attempt.status === HTTP_GONE;
    const windowMs = this.settings.env.BATON_WEBHOOK_RETRY_MS;
    const delayMs = isGone ? undefined : getRetryDelayMs(webhook, attempt.retryAfter, windowMs);
    if (delayMs === undefined) {
      const state = isGone ? 'gone' : 'dead';
      await this.recordProgress(webhook, { seq, attempt, state, releaseDelayMs: 0 });
      return;
    }
    await this.recordProgress(webhook, { seq, attempt, releaseDelayMs: delayMs });
    // Releasing the lease has incremented the epoch.
    const backoff = { id: webhook.id, epoch: webhook.epoch + 1 };
    await this.queue.enqueueRetry({ taskIds: [webhook.taskId], backoff }, delayMs);
  }
}
