import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type pg from 'pg';
import type { EntityManager } from 'typeorm';
import { Settings } from '../config/settings.js';
import { createPool, IDLE_TRANSACTION_TIMEOUT_SQL } from './connection.js';
import { translateDriverError } from './database-errors.js';

/** Each connection parses and plans the statement once, and caches the plan under `name`. */
export interface PreparedStatement {
  name: string;
  text: string;
}

/**
 * Every prepared statement looks up its rows by key. Its plan is created once, possibly while the
 * tables are empty, so the scans and joins that are cheap only on empty tables are disabled.
 */
const PLANNER_SETTINGS_SQL = `SET plan_cache_mode = force_generic_plan; SET jit = off;
  SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;`;

const READ_POOL_SIZE = 4;
const WRITE_POOL_SIZE = 6;

const BEGIN = { name: 'begin', text: 'BEGIN' };
const COMMIT = { name: 'commit', text: 'COMMIT' };

export type StatementExecutor = Pick<DatabaseService, 'write'>;

/** Runs statements as part of a TypeORM transaction. */
export function createTransactionExecutor(manager: EntityManager): StatementExecutor {
  return { write: ({ text }, values) => manager.query(text, values) };
}

/**
 * Runs the prepared statements of the hot path. Reads use a separate pool, so that they cannot
 * delay a lease renewal. Every method throws an `UnavailableError` during a database outage.
 */
@Injectable()
export class DatabaseService implements OnApplicationShutdown {
  private readonly readPool: pg.Pool;
  private readonly writePool: pg.Pool;

  constructor({ databaseUrl }: Settings) {
    this.readPool = createPool(databaseUrl, READ_POOL_SIZE, PLANNER_SETTINGS_SQL);
    this.writePool = createPool(
      databaseUrl,
      WRITE_POOL_SIZE,
      PLANNER_SETTINGS_SQL + IDLE_TRANSACTION_TIMEOUT_SQL,
    );
  }

  read<Row>(statement: PreparedStatement, values: unknown[] = []): Promise<Row[]> {
    return executeStatement(this.readPool, statement, values);
  }

  write<Row>(statement: PreparedStatement, values: unknown[] = []): Promise<Row[]> {
    return executeStatement(this.writePool, statement, values);
  }

  /** Commits the statements of `operation` together, or none of them if it throws. */
  async runTransaction<T>(operation: (transaction: StatementExecutor) => Promise<T>): Promise<T> {
    const client = await this.writePool.connect().catch((error: unknown) => {
      throw translateDriverError(error);
    });
    const transaction: StatementExecutor = {
      write: (statement, values = []) => executeStatement(client, statement, values),
    };
    try {
      await transaction.write(BEGIN);
      const result = await operation(transaction);
      await transaction.write(COMMIT);
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and cannot hang if the connection is what failed.
      client.release(true);
      throw error;
    }
  }

  async ping(): Promise<void> {
    await this.write({ name: 'ping', text: 'SELECT' });
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.readPool.end(), this.writePool.end()]);
  }
}

async function executeStatement<Row>(
  connection: pg.Pool | pg.PoolClient,
  statement: PreparedStatement,
  values: unknown[],
): Promise<Row[]> {
  try {
    return (await connection.query({ name: statement.name, text: statement.text, values }))
      .rows as Row[];
  } catch (error) {
    throw translateDriverError(error);
  }
}
