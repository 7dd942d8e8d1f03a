import { UnavailableError } from './errors.js';

interface BatchLimits<Item> {
  maxItems: number;
  /** A batch ends with the item that brings its total weight to this value. Default: no limit. */
  maxWeight?: number;
  getWeight?: (item: Item) => number;
}

interface PendingItem<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Sends all pending items in one call. The next batch accumulates while one is in flight. There is
 * no timer, so a single item is sent in the same iteration of the event loop.
 */
export class Batcher<Item, Result> {
  private readonly pendingItems: PendingItem<Item, Result>[] = [];
  private isDraining = false;

  /** @param sendBatch Must return one result for each item, in the order of the items. */
  constructor(
    private readonly sendBatch: (items: Item[]) => Promise<Result[]>,
    private readonly limits: BatchLimits<Item>,
  ) {}

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.pendingItems.push({ item, resolve, reject });
      if (this.isDraining) return;
      this.isDraining = true;
      setImmediate(() => void this.drainQueue());
    });
  }

  private async drainQueue(): Promise<void> {
    while (this.pendingItems.length > 0) await this.processBatch(this.dequeueBatch());
    this.isDraining = false;
  }

  private dequeueBatch(): PendingItem<Item, Result>[] {
    const { maxItems, maxWeight = Infinity, getWeight } = this.limits;
    let itemCount = 0;
    let weight = 0;
    for (const { item } of this.pendingItems) {
      itemCount++;
      weight += getWeight?.(item) ?? 0;
      if (itemCount === maxItems || weight >= maxWeight) break;
    }
    return this.pendingItems.splice(0, itemCount);
  }

  private async processBatch(batch: PendingItem<Item, Result>[]): Promise<void> {
    try {
      const results = await this.sendBatch(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => resolve(results[index] as Result));
    } catch (error) {
      if (error instanceof UnavailableError) {
        // The queued items fail too, because each later batch would wait for the same timeout.
        for (const { reject } of [...batch, ...this.pendingItems.splice(0)]) reject(error);
      } else if (batch.length > 1) {
        // The items are retried individually, so that an invalid one does not fail the others.
        for (const pendingItem of batch) await this.processBatch([pendingItem]);
      } else {
        batch[0]?.reject(error);
      }
    }
  }
}
