import {
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { Settings } from '../infrastructure/config/settings.js';
import { PgChannel } from '../infrastructure/database/pg-channel.js';
import { PgListenerService } from '../infrastructure/database/pg-listener.service.js';
import { LeaseLoop, TICKS_PER_LEASE } from '../infrastructure/lifecycle/lease-loop.js';
import type { Lease } from '../infrastructure/lifecycle/lease-renewer.js';
import { TaskLeaseRepository } from './task-lease.repository.js';

/** The members of a run that lease renewal and shutdown need. */
export interface LeasedRun {
  readonly task: Lease;
  markLeaseLost(): void;
  requeueTask(reason: string): void;
  requeueWhenIdle(): void;
}

/**
 * Renews the leases of this process's runs, and stops a run that has lost its lease. Renewal
 * continues while the process drains, because runs are still finishing then.
 */
@Injectable()
export class LeaseRenewalService implements OnApplicationBootstrap, OnApplicationShutdown {
  /** Counting ticks instead of time means that a suspended process counts only one on resuming. */
  private readonly ticksSinceRenewal = new Map<LeasedRun, number>();
  private readonly loop: LeaseLoop;

  constructor(
    private readonly leases: TaskLeaseRepository,
    settings: Settings,
    pgListener: PgListenerService,
  ) {
    this.loop = new LeaseLoop(
      settings,
      { 'Renewing task leases': () => this.renewLeases() },
      { onTick: () => this.countTick(), keepAlive: true },
    );
    pgListener.listen(PgChannel.revoked, {
      onNotification: (payload) => this.handleRevocation(payload),
      onReconnect: () => this.loop.runNow(),
    });
  }

  get trackedRuns(): Iterable<LeasedRun> {
    return this.ticksSinceRenewal.keys();
  }

  trackRun(run: LeasedRun): void {
    this.ticksSinceRenewal.set(run, 0);
  }

  untrackRun(run: LeasedRun): void {
    this.ticksSinceRenewal.delete(run);
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  onApplicationShutdown(): void {
    this.loop.stop();
  }

  private handleRevocation(payload: string): void {
    const [taskId, newEpoch] = payload.split(' ');
    for (const run of this.trackedRuns) {
      if (run.task.id === taskId && run.task.epoch < Number(newEpoch)) run.markLeaseLost();
    }
  }

  /** After a whole lease without a renewal, another worker may have claimed the run's task. */
  private countTick(): void {
    for (const [run, tickCount] of this.ticksSinceRenewal) {
      this.ticksSinceRenewal.set(run, tickCount + 1);
      if (tickCount === TICKS_PER_LEASE) {
        run.requeueTask('The worker could not renew its lease within BATON_LEASE_MS');
      }
    }
  }

  private renewLeases(): Promise<void> {
    return this.leases.renewLeases(
      Array.from(this.trackedRuns, (run) => ({
        id: run.task.id,
        epoch: run.task.epoch,
        onRenewed: () => {
          if (this.ticksSinceRenewal.has(run)) this.ticksSinceRenewal.set(run, 0);
        },
        onLost: () => run.markLeaseLost(),
      })),
    );
  }
}
