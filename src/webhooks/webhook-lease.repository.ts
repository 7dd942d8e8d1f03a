import { Injectable } from '@nestjs/common';
import { Batcher } from '../common/batcher.js';
import { Settings } from '../infrastructure/config/settings.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { type Lease, LeaseRenewer } from '../infrastructure/lifecycle/lease-renewer.js';
import type { ClaimedWebhook, DeliveryProgress } from './claimed-webhook.js';
import { CLAIM_WEBHOOKS } from './sql/claim-webhooks.sql.js';
import { READ_BACKOFF } from './sql/read-backoff.sql.js';
import { type ProgressUpdate, recordDeliveries } from './sql/record-deliveries.sql.js';
import { SWEEP_PAGE_SIZE, SWEEP_WEBHOOKS } from './sql/sweep-webhooks.sql.js';

/** Leases webhooks to workers, and records their delivery progress. */
@Injectable()
export class WebhookLeaseRepository {
  private readonly leaseMs: number;
  private readonly renewer: LeaseRenewer;
  private readonly progressBatcher = new Batcher(
    (updates: ProgressUpdate[]) => recordDeliveries(this.database, updates, this.leaseMs),
    { maxItems: 500 },
  );

  constructor(
    private readonly database: DatabaseService,
    { env }: Settings,
  ) {
    this.leaseMs = env.BATON_LEASE_MS;
    this.renewer = new LeaseRenewer(
      database,
      { table: 'webhooks', deadlineColumn: 'not_before' },
      this.leaseMs,
    );
  }

  /** Leases the tasks' webhooks that have undelivered events and are not leased or in a backoff. */
  claimWebhooks(taskIds: string[]): Promise<ClaimedWebhook[]> {
    return this.database.write(CLAIM_WEBHOOKS, [taskIds, this.leaseMs]);
  }

  /** @returns The webhook's current `target`; `undefined` if it was deleted or its lease is lost. */
  recordProgress(webhook: ClaimedWebhook, progress: DeliveryProgress): Promise<string | undefined> {
    return this.progressBatcher.add([webhook, progress]);
  }

  renewLeases(webhooks: ClaimedWebhook[]): Promise<void> {
    return this.renewer.renewLeases(webhooks);
  }

  /** @returns The rest of the webhook's backoff, or `undefined` if it is in none in that epoch. */
  async readBackoffMs({ id, epoch }: Lease): Promise<number | undefined> {
    const [row] = await this.database.read<{ delayMs: number }>(READ_BACKOFF, [id, epoch]);
    return row?.delayMs;
  }

  /** Yields the task id of each webhook whose job may be lost, and schedules its next check. */
  async *findOverdueTaskIds(): AsyncGenerator<string> {
    let rows: { taskId: string; isOverdue: boolean }[];
    do {
      rows = await this.database.write(SWEEP_WEBHOOKS, [this.leaseMs]);
      for (const { taskId, isOverdue } of rows) {
        if (isOverdue) yield taskId;
      }
    } while (rows.length === SWEEP_PAGE_SIZE);
  }
}
