import { existsSync } from 'node:fs';
import { appendFile, mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { DataDirectory } from './data-directory.js';
import { findPostgresBinaries } from './postgres-binaries.js';

const IN_USE_LOCK_ID = 0x62_61_74_01;
const START_TIMEOUT_MS = 15_000;
const START_RETRY_DELAY_MS = 250;

const SERVER_CONFIG = `
# Baton: TCP is disabled. Clients use the Unix socket in this owner-only directory.
listen_addresses = ''
unix_socket_permissions = 0700
max_connections = 200
max_wal_size = 2GB
log_checkpoints = off
log_min_error_statement = panic
`;

/**
 * The PostgreSQL server that Baton runs if `DATABASE_URL` is not set.
 *
 * Every process that uses the server holds a shared advisory lock, and the last one to close stops
 * the server. Several roles can therefore share one data directory, and a server that was orphaned
 * by SIGKILL is reused.
 */
export class EmbeddedPostgres {
  readonly url: string;
  /** The connection that holds the shared lock. It is `undefined` while reconnecting. */
  private lockClient?: pg.Client;
  private isClosing = false;

  private constructor(private readonly directory: DataDirectory) {
    const host = encodeURIComponent(directory.clientPath);
    this.url = `postgresql://baton@${host}:5432/postgres?sslmode=disable`;
  }

  /**
   * Connects to the server, after initializing and starting it if necessary.
   *
   * @param baseDirectory The value of `BATON_DATA_DIR`.
   * @throws StartupError on any failure.
   */
  static async open(baseDirectory: string): Promise<EmbeddedPostgres> {
    const path = join(baseDirectory, 'postgres', 'data');
    const versionFile = join(path, 'PG_VERSION');
    try {
      // Under root, another account must execute the binaries that are installed in
      // `baseDirectory`, but must not be able to traverse the path to the data.
      await mkdir(baseDirectory, { recursive: true, mode: 0o711 });
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const majorVersion = existsSync(versionFile)
        ? Number(await readFile(versionFile, 'utf8'))
        : undefined;
      const binaryDirectory = await findPostgresBinaries(baseDirectory, majorVersion);
      if (!majorVersion) await initializeCluster(path, binaryDirectory);
      const postgres = new EmbeddedPostgres(new DataDirectory(path, binaryDirectory));
      await postgres.ensureConnected();
      return postgres;
    } catch (error) {
      if (error instanceof StartupError) throw error;
      throw new StartupError(
        `PostgreSQL cannot start in BATON_DATA_DIR: ${getErrorMessage(error)}`,
      );
    }
  }

  /** Disconnects, and stops the server if no other process uses it. */
  async close(): Promise<void> {
    this.isClosing = true;
    const client = this.lockClient;
    if (!client) return;
    await client.query('SELECT pg_advisory_unlock_shared($1)', [IN_USE_LOCK_ID]);
    const { rows } = await client.query<{ is_last_user: boolean }>(
      'SELECT pg_try_advisory_lock($1) AS is_last_user',
      [IN_USE_LOCK_ID],
    );
    if (rows[0]?.is_last_user) {
      await this.directory.runBinary('pg_ctl', ['stop', '--mode=fast', '--wait']);
    }
    await client.end();
    this.directory.close();
  }

  /** Retries the start, because a killed server does not release its resources immediately. */
  private async ensureConnected(): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!this.isClosing && !(await this.tryConnect())) {
      await this.startServer().catch(() => sleep(START_RETRY_DELAY_MS));
      if (Date.now() > deadline && !(await this.tryConnect())) {
        const logFile = join(this.directory.path, 'server.log');
        throw new Error(`no connection within ${START_TIMEOUT_MS} ms; see ${logFile}`);
      }
    }
  }

  /** @returns false if the server does not accept the connection. */
  private async tryConnect(): Promise<boolean> {
    if (this.lockClient) return true;
    const client = new pg.Client({ connectionString: this.url, application_name: 'baton' });
    client.on('error', () => this.handleConnectionError(client));
    try {
      await client.connect();
      await client.query('SELECT pg_advisory_lock_shared($1)', [IN_USE_LOCK_ID]);
      this.lockClient = client;
      return true;
    } catch {
      void client.end();
      return false;
    }
  }

  private startServer(): Promise<void> {
    const { serverPath } = this.directory;
    return this.directory.runBinary('pg_ctl', [
      'start',
      '--wait',
      `--log=${serverPath}/server.log`,
      `--options=-k "${serverPath}"`,
      '--timeout=3600',
    ]);
  }

  private handleConnectionError(client: pg.Client): void {
    if (this.lockClient !== client || this.isClosing) return;
    this.lockClient = undefined;
    logger.warn('Lost the connection to the embedded PostgreSQL; restarting it if necessary');
    this.ensureConnected().catch((error: unknown) => {
      logger.error({ reason: getErrorMessage(error) }, 'Failed to restart the embedded PostgreSQL');
    });
  }
}

/** Initializes a temporary directory and renames it, so that a crash leaves no partial cluster. */
async function initializeCluster(path: string, binaryDirectory: string): Promise<void> {
  const tempDirectory = new DataDirectory(await mkdtemp(`${path}-new-`), binaryDirectory);
  try {
    const authArgs = ['--username=baton', '--auth-local=trust', '--auth-host=reject'];
    await tempDirectory.runBinary('initdb', [...authArgs, '--encoding=UTF8', '--locale=C']);
    await appendFile(join(tempDirectory.path, 'postgresql.conf'), SERVER_CONFIG, { flush: true });
    await rename(tempDirectory.path, path).catch((error: unknown) => {
      const wasInitializedConcurrently = existsSync(join(path, 'PG_VERSION'));
      if (!wasInitializedConcurrently) throw error;
    });
  } finally {
    tempDirectory.close();
    await rm(tempDirectory.path, { recursive: true, force: true });
  }
}
