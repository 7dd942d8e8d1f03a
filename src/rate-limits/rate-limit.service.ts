import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { PeriodicTask } from '../common/periodic-task.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { createRateLimitError, type EffectiveLimits } from './effective-limits.js';
import { shareUsage, type UsageCounts } from './sql/share-usage.sql.js';

const SYNC_INTERVAL_MS = 500;
const MINUTE_MS = 60_000;

interface SubjectUsage {
  /** The minute since the epoch that the request counts belong to. */
  minute: number;
  local: UsageCounts;
  /** The totals of all other nodes, as of the last synchronization. */
  remote: UsageCounts;
  /** Whether the subject has been active since the last synchronization. */
  isDirty: boolean;
}

const DELETE_STALE_USAGE = {
  name: 'forget-usage',
  text: `DELETE FROM usage WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM usage WHERE seen_at < now() - interval '2 minutes' FOR UPDATE SKIP LOCKED))`,
};

const getCurrentMinute = () => Math.floor(Date.now() / MINUTE_MS);
const createCounts = (): UsageCounts => ({ requests: 0, streams: 0 });

/**
 * Counts each caller's requests and streams. Limits are checked in memory, and one statement
 * exchanges the counts with the other nodes every `SYNC_INTERVAL_MS`.
 */
@Injectable()
export class RateLimitService implements OnModuleInit, OnModuleDestroy {
  private readonly nodeId = randomUUID();
  private readonly usageBySubject = new Map<string, SubjectUsage>();
  private readonly syncTask = new PeriodicTask('Synchronizing rate limit counts', () =>
    this.syncCounts(),
  );
  private lastCleanupMinute = getCurrentMinute();

  constructor(private readonly database: DatabaseService) {}

  onModuleInit(): void {
    this.syncTask.start(SYNC_INTERVAL_MS);
  }

  onModuleDestroy(): void {
    this.syncTask.stop();
  }

  /** @throws RateLimitError if the caller is at its `requestsPerMinute`. */
  countRequest(limits: EffectiveLimits): void {
    const { local, remote } = this.touchUsage(limits.subject);
    if (local.requests + remote.requests >= limits.requestsPerMinute) {
      const retryAfterSeconds = Math.ceil((MINUTE_MS - (Date.now() % MINUTE_MS)) / 1000);
      throw createRateLimitError(limits, 'requestsPerMinute', retryAfterSeconds);
    }
    local.requests++;
  }

  /**
   * @returns A function to call once, when the stream closes.
   * @throws RateLimitError if the caller is at its `openStreams`.
   */
  openStream(limits: EffectiveLimits): () => void {
    const usage = this.touchUsage(limits.subject);
    if (usage.local.streams + usage.remote.streams >= limits.openStreams) {
      throw createRateLimitError(limits, 'openStreams', 1);
    }
    usage.local.streams++;
    return () => {
      usage.local.streams--;
      usage.isDirty = true;
    };
  }

  /** Returns a subject's usage in the current minute, and marks it dirty. */
  private touchUsage(subject: string): SubjectUsage {
    const minute = getCurrentMinute();
    let usage = this.usageBySubject.get(subject);
    if (!usage) {
      usage = { minute, local: createCounts(), remote: createCounts(), isDirty: true };
      this.usageBySubject.set(subject, usage);
    }
    if (usage.minute !== minute) {
      usage.minute = minute;
      usage.local.requests = 0;
      usage.remote.requests = 0;
    }
    usage.isDirty = true;
    return usage;
  }

  private async syncCounts(): Promise<void> {
    const minute = getCurrentMinute();
    const activeUsage = new Map<string, SubjectUsage>();
    const localCounts = new Map<string, UsageCounts>();
    for (const [subject, usage] of this.usageBySubject) {
      if (usage.isDirty || usage.local.streams > 0) {
        activeUsage.set(subject, this.touchUsage(subject));
        localCounts.set(subject, usage.local);
      } else if (usage.minute < minute) {
        this.usageBySubject.delete(subject);
      }
      usage.isDirty = false;
    }
    if (activeUsage.size === 0) return;

    const remoteCounts = await shareUsage(this.database, this.nodeId, minute, localCounts);
    for (const [subject, usage] of activeUsage) {
      if (usage.minute === minute) usage.remote = remoteCounts.get(subject) ?? createCounts();
    }
    if (this.lastCleanupMinute < minute) await this.database.write(DELETE_STALE_USAGE);
    this.lastCleanupMinute = minute;
  }
}
