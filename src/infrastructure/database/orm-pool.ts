import pg from 'pg';
import { translateDriverError } from './database-errors.js';

type ConnectCallback = Parameters<pg.Pool['connect']>[0];

/**
 * TypeORM's connection pool. TypeORM rethrows the error of a failed connection unchanged, so only
 * the pool can tell that it came from the driver.
 */
export class OrmPool extends pg.Pool {
  override connect(): Promise<pg.PoolClient>;
  override connect(callback: ConnectCallback): void;
  override connect(callback?: ConnectCallback): Promise<pg.PoolClient> | void {
    if (!callback) return super.connect();
    super.connect((error, ...rest) => callback(error && translateDriverError(error), ...rest));
  }
}
