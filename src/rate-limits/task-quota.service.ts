import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { SQL_IS_UNFINISHED } from '../tasks/entities/task.entity.js';
import { createRateLimitError, type EffectiveLimits } from './effective-limits.js';

/** How long a count is cached, unless the owner is far from its limit. */
const COUNT_TTL_MS = 500;
/** How long it is cached while more than `FAR_FROM_LIMIT_TASK_COUNT` tasks remain. */
const FAR_FROM_LIMIT_TTL_MS = 10_000;
const FAR_FROM_LIMIT_TASK_COUNT = 200_000;

const COUNT_UNFINISHED = {
  name: 'count-unfinished',
  text: `SELECT count(*)::integer FROM tasks WHERE owner = $1 AND parent_id IS NULL AND ${SQL_IS_UNFINISHED}`,
};

class QuotaCounter {
  /** The number of unfinished tasks in the database at `countedAt`. */
  storedCount = 0;
  /** The tasks that this node has admitted since then, including any that have finished. */
  admittedCount = 0;
  /** The admitted tasks that are not yet committed. */
  pendingCount = 0;
  /** A `performance.now()` timestamp. */
  countedAt = -Infinity;
  /** The count query in flight, which concurrent sends share. */
  refresh?: Promise<void>;

  getRemaining(limit: number): number {
    return limit - this.storedCount - this.admittedCount;
  }

  /** A count is also stale if only the admitted tasks, which may have finished, reach the limit. */
  isStale(limit: number): boolean {
    const remaining = this.getRemaining(limit);
    const ttlMs = remaining > FAR_FROM_LIMIT_TASK_COUNT ? FAR_FROM_LIMIT_TTL_MS : COUNT_TTL_MS;
    return (
      performance.now() - this.countedAt > ttlMs || (remaining <= 0 && this.storedCount < limit)
    );
  }
}

/** Limits each owner's unfinished root tasks, without a count query for every new task. */
@Injectable()
export class TaskQuotaService {
  private readonly counters = new LRUCache<string, QuotaCounter>({ max: 100_000 });

  constructor(private readonly database: DatabaseService) {}

  /** @throws RateLimitError, without calling `createTask`, if `owner` is at its `unfinishedTasks`. */
  async runWithinQuota<T>(
    owner: string,
    limits: EffectiveLimits,
    createTask: () => Promise<T>,
  ): Promise<T> {
    const limit = limits.unfinishedTasks;
    let counter = this.counters.get(owner);
    if (!counter) {
      counter = new QuotaCounter();
      this.counters.set(owner, counter);
    }
    if (counter.isStale(limit)) {
      counter.refresh ??= this.refreshCount(owner, counter);
      await counter.refresh;
    }
    if (counter.getRemaining(limit) <= 0) throw createRateLimitError(limits, 'unfinishedTasks', 1);
    counter.admittedCount++;
    counter.pendingCount++;
    try {
      return await createTask();
    } finally {
      counter.pendingCount--;
    }
  }

  private async refreshCount(owner: string, counter: QuotaCounter): Promise<void> {
    // Only the tasks that were committed before the query are certain to be in its result.
    const committedCount = counter.admittedCount - counter.pendingCount;
    try {
      const [row] = await this.database.read<{ count: number }>(COUNT_UNFINISHED, [owner]);
      counter.storedCount = row?.count ?? 0;
      counter.admittedCount -= committedCount;
      counter.countedAt = performance.now();
    } finally {
      counter.refresh = undefined;
    }
  }
}
