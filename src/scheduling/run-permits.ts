import type { Semaphore } from '../common/semaphore.js';

/** A task's permit under its agent's `concurrency` limit. Neither method rejects. */
export interface ConcurrencyPermit {
  /** @returns false if nothing was released, as when the agent has no limit. */
  release(): Promise<boolean>;
  /** Waits until the task holds the permit again, or until `shouldStop` returns true. */
  reacquire(shouldStop: () => boolean): Promise<void>;
}

/**
 * A run's worker slot and its concurrency permit. The run holds neither while it waits for a child,
 * so every holder can make progress, and child calls cannot deadlock.
 */
export class RunPermits {
  private hasSlot = true;
  private isPermitReleased = false;
  private pendingCallCount = 0;
  private isClosed = false;
  private lastReconciliation?: Promise<void>;

  /** The run must already hold one of `slots`, and `permit`. */
  constructor(
    private readonly slots: Semaphore,
    private readonly permit: ConcurrencyPermit,
  ) {}

  /**
   * Releases the permit during a child call. Unless other calls are pending, the result settles
   * only after the run holds both the permit and a slot again.
   *
   * @param waitForChild Must give up the slot itself, with `transferSlot` or `releaseSlot`.
   */
  async releaseWhile<T>(waitForChild: () => Promise<T>): Promise<T> {
    this.pendingCallCount++;
    if (this.pendingCallCount === 1) void this.scheduleReconciliation();
    try {
      return await waitForChild();
    } finally {
      this.pendingCallCount--;
      if (this.pendingCallCount === 0) await this.scheduleReconciliation();
    }
  }

  /**
   * Passes the slot to a child without releasing it, so that the child runs ahead of queued tasks.
   *
   * @returns false if the run has no slot.
   */
  transferSlot(): boolean {
    const hadSlot = this.hasSlot;
    this.hasSlot = false;
    return hadSlot;
  }

  /** Does nothing if the run has no slot. */
  releaseSlot(): void {
    if (this.transferSlot()) this.slots.release();
  }

  /** Releases the slot when the run has ended. The permit ends with the task's lease. */
  close(): void {
    this.isClosed = true;
    this.releaseSlot();
  }

  private needsPermits(): boolean {
    return !this.isClosed && this.pendingCallCount === 0;
  }

  /** Reconciliations run one at a time, so that a release never overlaps a reacquisition. */
  private scheduleReconciliation(): Promise<void> {
    const previous = Promise.resolve(this.lastReconciliation);
    this.lastReconciliation = previous.then(() => this.reconcilePermits());
    return this.lastReconciliation;
  }

  /** Releases or reacquires according to `needsPermits`, which can change during each await. */
  private async reconcilePermits(): Promise<void> {
    if (this.isClosed) return;
    if (!this.needsPermits()) {
      if (!this.isPermitReleased) this.isPermitReleased = await this.permit.release();
      return;
    }
    if (this.isPermitReleased) await this.permit.reacquire(() => !this.needsPermits());
    this.isPermitReleased = false;
    if (this.hasSlot || !this.needsPermits()) return;
    await this.slots.acquire();
    this.hasSlot = true;
    if (!this.needsPermits()) this.releaseSlot();
  }
}
