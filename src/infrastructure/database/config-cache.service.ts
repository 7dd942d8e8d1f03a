import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource, type EntityManager } from 'typeorm';
import { PeriodicTask } from '../../common/periodic-task.js';
import { translateDatabaseError } from './database-errors.js';
import { DatabaseService } from './database.service.js';
import { PgChannel } from './pg-channel.js';
import { PgListenerService } from './pg-listener.service.js';

/** Bounds how long a cache stays stale if the notification of a change is lost. */
const POLL_INTERVAL_MS = 500;
const MAX_ENTRIES_PER_CACHE = 20_000;

const READ_CONFIG_VERSION = {
  name: 'read-config-version',
  text: 'SELECT config_version FROM installation WHERE singleton',
};

const INCREMENT_CONFIG_VERSION_SQL = `
  WITH updated AS (
    UPDATE installation SET config_version = config_version + 1 RETURNING config_version
  )
  SELECT config_version AS version, pg_notify('${PgChannel.config}', config_version::text)
  FROM updated`;

/** Resolves to `undefined` if there is no value for `key`. */
export type CachedLookup<Value> = (key: string) => Promise<Value | undefined>;

/** Per-process caches of agents and keys. Any configuration change clears them on every node. */
@Injectable()
export class ConfigCacheService implements OnModuleInit, OnModuleDestroy {
  private readonly caches: { clear(): void }[] = [];
  private readonly pollTask = new PeriodicTask('Polling the configuration version', () =>
    this.pollVersion(),
  );
  private version?: string;
  /** Incremented each time the caches are cleared. */
  generation = 0;
  /** When the caches were last cleared, or else when this process started with its settings. */
  changedAt = new Date();

  constructor(
    private readonly dataSource: DataSource,
    private readonly database: DatabaseService,
    pgListener: PgListenerService,
  ) {
    pgListener.listen(PgChannel.config, {
      onNotification: (version) => this.applyVersion(version),
      onReconnect: () => this.pollTask.runNow(),
    });
  }

  onModuleInit(): void {
    this.pollTask.start(POLL_INTERVAL_MS);
  }

  onModuleDestroy(): void {
    this.pollTask.stop();
  }

  /**
   * Memoizes `loadValue`. Concurrent lookups of a key share one call. Errors and `undefined` are
   * not cached, so a new row is visible on every node immediately.
   */
  createCache<Value>(loadValue: CachedLookup<Value>): CachedLookup<Value> {
    // `LRUCache.fetch` would allocate a promise for each hit, and `clear()` would abort its loads.
    const cache = new LRUCache<string, Promise<Value | undefined>>({ max: MAX_ENTRIES_PER_CACHE });
    this.caches.push(cache);
    const loadEntry = async (key: string) => {
      try {
        const value = await loadValue(key);
        if (value === undefined) cache.delete(key);
        return value;
      } catch (error) {
        cache.delete(key);
        throw translateDatabaseError(error);
      }
    };
    return (key) => {
      let entry = cache.get(key);
      if (!entry) {
        entry = loadEntry(key);
        cache.set(key, entry);
      }
      return entry;
    };
  }

  /**
   * Runs `operation` in a transaction that changes cached data, and then clears the caches. The
   * lock on the version's row serializes these transactions across all nodes.
   */
  async runConfigTransaction<T>(operation: (manager: EntityManager) => Promise<T>): Promise<T> {
    let version: string | undefined;
    const result = await this.dataSource.transaction(async (manager) => {
      const rows: { version: string }[] = await manager.query(INCREMENT_CONFIG_VERSION_SQL);
      version = rows[0]?.version;
      return operation(manager);
    });
    this.applyVersion(version);
    return result;
  }

  private async pollVersion(): Promise<void> {
    const [row] = await this.database.write<{ config_version: string }>(READ_CONFIG_VERSION);
    this.applyVersion(row?.config_version);
  }

  private applyVersion(version: string | undefined): void {
    if (version === this.version) return;
    this.version = version;
    this.generation++;
    this.changedAt = new Date();
    for (const cache of this.caches) cache.clear();
  }
}
