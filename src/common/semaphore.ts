/** A fair counting semaphore: a released permit goes to the oldest waiter, not to a new caller. */
export class Semaphore {
  private availablePermits: number;
  private readonly waiters: (() => void)[] = [];

  constructor(private readonly maxPermits: number) {
    this.availablePermits = maxPermits;
  }

  /** Whether no permit is held. */
  get isIdle(): boolean {
    return this.availablePermits === this.maxPermits;
  }

  /** @returns false, without waiting, if no permit is available. */
  tryAcquire(): boolean {
    if (this.availablePermits === 0) return false;
    this.availablePermits--;
    return true;
  }

  async acquire(): Promise<void> {
    if (!this.tryAcquire()) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }

  release(): void {
    const resumeWaiter = this.waiters.shift();
    if (resumeWaiter) resumeWaiter();
    else this.availablePermits++;
  }
}
