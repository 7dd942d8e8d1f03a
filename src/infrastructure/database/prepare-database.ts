import { runMigrations as migrateQueues } from 'bullmq';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { migrations } from '../../../migrations/index.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import type { Settings } from '../config/settings.js';
import { EncryptionService } from '../crypto/encryption.service.js';
import { MIN_POSTGRES_VERSION } from '../embedded-postgres/postgres-binaries.js';
import { buildConnectionOptions } from './connection.js';

const MIGRATION_LOCK_ID = 0x62_61_74_02;

/**
 * Checks the server, runs the migrations and loads the data key. An advisory lock lets nodes start
 * concurrently.
 *
 * @throws StartupError on any failure.
 */
export async function prepareDatabase({
  databaseUrl,
  secretKey,
  env,
}: Settings): Promise<EncryptionService> {
  const client = await openConnection(databaseUrl);
  try {
    await assertServerSupported(client);
    await client.query('SELECT pg_advisory_lock($1)', [MIGRATION_LOCK_ID]);
    await migrateSchema(databaseUrl);
    await migrateQueues(client);
    return await EncryptionService.unlock(client, secretKey, env.BATON_PREVIOUS_SECRET_KEY);
  } catch (error) {
    if (error instanceof StartupError) throw error;
    throw new StartupError(
      `The database at DATABASE_URL cannot be migrated: ${getErrorMessage(error)}`,
    );
  } finally {
    await client.end();
  }
}

async function openConnection(url: string): Promise<pg.Client> {
  try {
    const client = new pg.Client({ ...buildConnectionOptions(url), query_timeout: undefined });
    await client.on('error', () => {}).connect();
    return client;
  } catch (error) {
    throw new StartupError(`Cannot connect to DATABASE_URL: ${getErrorMessage(error)}`);
  }
}

async function assertServerSupported(client: pg.Client): Promise<void> {
  const versionNumber = Number(await readServerSetting(client, 'server_version_num'));
  const majorVersion = Math.floor(versionNumber / 10_000);
  if (majorVersion < MIN_POSTGRES_VERSION) {
    throw new StartupError(
      `DATABASE_URL points to PostgreSQL ${majorVersion}; Baton requires ${MIN_POSTGRES_VERSION} or later`,
    );
  }
  const encoding = await readServerSetting(client, 'server_encoding');
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new StartupError(
      `DATABASE_URL points to a database with encoding ${encoding}; Baton requires UTF8`,
    );
  }
  if ((await readServerSetting(client, 'fsync')) === 'off') {
    logger.warn('PostgreSQL runs with fsync off: a power failure can lose accepted tasks');
  }
}

async function readServerSetting(client: pg.Client, name: string): Promise<string | undefined> {
  const sql = 'SELECT current_setting($1) AS value';
  const { rows } = await client.query<{ value: string }>(sql, [name]);
  return rows[0]?.value;
}

async function migrateSchema(url: string): Promise<void> {
  const dataSource = await new DataSource({ type: 'postgres', url, migrations }).initialize();
  try {
    await dataSource.runMigrations({ transaction: 'all' });
  } finally {
    await dataSource.destroy();
  }
}
