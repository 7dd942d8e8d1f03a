import { PeriodicTask } from '../../common/periodic-task.js';
import type { DatabaseService, PreparedStatement } from '../database/database.service.js';
import { buildRenewStatement, type LeaseTable } from './renew-leases.sql.js';

/** A row's id, and the epoch in which a worker holds it. */
export interface Lease {
  id: string;
  epoch: number;
}

export interface LeaseRenewal extends Lease {
  onRenewed?: () => void;
  onLost?: () => void;
}

/**
 * Extends the leases on the rows of one table. One statement renews all rows that are not locked,
 * so it cannot deadlock with a batch of writes. The others are renewed in the background by a
 * statement that waits for one row while it holds no other lock.
 */
export class LeaseRenewer {
  private readonly skippingStatement: PreparedStatement;
  private readonly waitingStatement: PreparedStatement;
  private readonly waitingTask: PeriodicTask;
  private lockedRenewals: LeaseRenewal[] = [];

  constructor(
    private readonly database: DatabaseService,
    leaseTable: LeaseTable,
    private readonly leaseMs: number,
  ) {
    this.skippingStatement = buildRenewStatement(leaseTable, 'skip');
    this.waitingStatement = buildRenewStatement(leaseTable, 'wait');
    this.waitingTask = new PeriodicTask(`Renewing the leases of locked ${leaseTable.table}`, () =>
      this.renewLockedLeases(),
    );
  }

  /** Resolves without waiting for a locked row, whose callback is called later or not at all. */
  async renewLeases(renewals: LeaseRenewal[]): Promise<void> {
    if (renewals.length === 0) return;
    this.lockedRenewals = await this.executeRenewal(this.skippingStatement, renewals);
    this.waitingTask.runNow();
  }

  /** Waits for one row at a time, so that locks cannot occupy the whole connection pool. */
  private async renewLockedLeases(): Promise<void> {
    for (let renewal; (renewal = this.lockedRenewals.shift());) {
      await this.executeRenewal(this.waitingStatement, [renewal]);
    }
  }

  /** @returns The renewals whose lease is neither renewed nor known to be lost. */
  private async executeRenewal(
    statement: PreparedStatement,
    renewals: LeaseRenewal[],
  ): Promise<LeaseRenewal[]> {
    const rows = await this.database.write<Lease & { isLost: boolean }>(statement, [
      renewals.map(({ id }) => id),
      renewals.map(({ epoch }) => epoch),
      this.leaseMs,
    ]);
    const rowsByLease = new Map(rows.map((row) => [getLeaseKey(row), row]));
    const pendingRenewals: LeaseRenewal[] = [];
    for (const renewal of renewals) {
      const row = rowsByLease.get(getLeaseKey(renewal));
      if (!row) renewal.onRenewed?.();
      else if (row.isLost) renewal.onLost?.();
      else pendingRenewals.push(renewal);
    }
    return pendingRenewals;
  }
}

function getLeaseKey({ id, epoch }: Lease): string {
  return `${id} ${epoch}`;
}
