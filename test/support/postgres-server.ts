import { chmod, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { DataDirectory } from '../../src/infrastructure/embedded-postgres/data-directory.js';
import { EmbeddedPostgres } from '../../src/infrastructure/embedded-postgres/embedded-postgres.js';
import { findPostgresBinaries } from '../../src/infrastructure/embedded-postgres/postgres-binaries.js';

/** A dedicated PostgreSQL server that a test may crash. Nothing restarts it except `start`. */
export class PostgresServer {
  /** Creates the data directory, sets `url` and starts the server. */
  async initialize() {
    const rootDirectory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'postgres-'));
    await chmod(rootDirectory, 0o711);
    await (await EmbeddedPostgres.open(rootDirectory)).close();
    this.dataDirectory = new DataDirectory(
      join(rootDirectory, 'postgres', 'data'),
      await findPostgresBinaries(rootDirectory),
    );
    const socketDirectory = encodeURIComponent(this.dataDirectory.clientPath);
    this.url = `postgresql://baton@${socketDirectory}/postgres?sslmode=disable`;
    await this.start();
    return this;
  }

  /** Starts the server and waits until it accepts connections. */
  start() {
    const serverPath = this.dataDirectory.serverPath;
    return this.dataDirectory.runBinary('pg_ctl', [
      'start',
      '--wait',
      `--log=${serverPath}/server.log`,
      `--options=-k "${serverPath}"`,
    ]);
  }

  /** Stops the server without a checkpoint, so that the next start performs WAL recovery. */
  crash() {
    return this.dataDirectory.runBinary('pg_ctl', ['stop', '--mode=immediate', '--wait']);
  }

  async destroy() {
    await this.crash().catch(() => {});
    this.dataDirectory.close();
  }
}

/** Terminates every other connection to the current database. */
export const TERMINATE_CONNECTIONS_SQL = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND pid <> pg_backend_pid()`;
