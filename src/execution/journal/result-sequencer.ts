interface PendingResult {
  position: number;
  /** Set once the operation has settled. */
  deliver?: () => void;
}

/**
 * Delivers the results of one scope's steps, calls and questions one at a time: recorded ones in the order of
 * their records, and new ones after those. Parallel branches of an agent then continue in the same
 * order in every run, so the operations that they start get the same keys.
 */
export class ResultSequencer {
  /** Sorted by position. */
  private readonly queue: PendingResult[] = [];
  private isScheduled = false;
  private pendingCount = 0;

  /** Whether more than one result is outstanding, so that their order matters. */
  get isParallel(): boolean {
    return this.pendingCount > 1;
  }

  /** @param position That of the operation's record, if an earlier run has committed one. */
  deliverResult<T>(result: Promise<T>, position: number | undefined): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const pending: PendingResult = { position: position ?? Infinity };
    this.pendingCount++;
    if (position !== undefined) this.enqueue(pending);
    const markSettled = (deliver: () => void) => {
      pending.deliver = deliver;
      if (position === undefined) this.queue.push(pending);
      this.scheduleDelivery();
    };
    result.then(
      (value) => markSettled(() => resolve(value)),
      (error: unknown) => markSettled(() => reject(error)),
    );
    return promise;
  }

  private enqueue(pending: PendingResult): void {
    const index = this.queue.findLastIndex(({ position }) => position <= pending.position) + 1;
    this.queue.splice(index, 0, pending);
  }

  /** A tick that a microtask schedules runs after all microtasks, so after the previous branch. */
  private scheduleDelivery(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    queueMicrotask(() => process.nextTick(() => this.deliverNext()));
  }

  private deliverNext(): void {
    this.isScheduled = false;
    if (!this.queue[0]?.deliver) return;
    this.pendingCount--;
    this.queue.shift()?.deliver?.();
    if (this.queue.length > 0) this.scheduleDelivery();
  }
}
