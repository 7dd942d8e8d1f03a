import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  type ConnectionOptions,
  createPostgresBackend,
  setDefaultBackendFactory,
  type WorkerOptions,
} from 'bullmq';
import type pg from 'pg';
import { Settings } from '../config/settings.js';
import { createPool } from '../database/connection.js';

/**
 * A job only notifies a worker, and `TaskRecoveryService` replaces a lost one, so the commits of
 * jobs need not be durable.
 */
const QUEUE_SESSION_SQL = 'SET search_path = bullmq; SET synchronous_commit = off;';
/** Each BullMQ worker holds one of these connections for LISTEN. */
const POOL_SIZE = 12;

/** Provides BullMQ's connection: to Redis if `REDIS_URL` is set, and otherwise to PostgreSQL. */
@Injectable()
export class QueueConnectionService implements OnApplicationShutdown {
  readonly options: ConnectionOptions;
  private readonly pool?: pg.Pool;

  constructor({ env, databaseUrl }: Settings) {
    if (env.REDIS_URL) {
      this.options = { url: env.REDIS_URL, retryStrategy: () => 500 };
      return;
    }
    // Nest's BullMQ module passes no backend and types every connection as Redis's.
    setDefaultBackendFactory(createPostgresBackend);
    // Each queue and each worker adds event listeners to the pool.
    this.pool = createPool(databaseUrl, POOL_SIZE, QUEUE_SESSION_SQL).setMaxListeners(50);
    this.options = this.pool;
  }

  /** A job whose worker died before claiming the task is redelivered within about `leaseMs`. */
  getWorkerOptions(leaseMs: number): WorkerOptions {
    return {
      connection: this.options,
      autorun: false,
      drainDelay: 1,
      runRetryDelay: 500,
      lockDuration: Math.ceil(leaseMs / 2),
      stalledInterval: Math.ceil(leaseMs / 3),
      maxStalledCount: 1000,
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.pool?.end();
  }
}
