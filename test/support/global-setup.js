import { chmod, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedPostgres } from '../../dist/src/infrastructure/embedded-postgres/embedded-postgres.js';
import { installMissingPrograms } from './install-programs.js';

/**
 * Installs the system programs that are missing, then starts one PostgreSQL server for the whole
 * run, in which each `TestCluster` creates a database. Sets TEST_DATABASE_URL to its URL and
 * TEST_DIRECTORY to the run's temporary directory.
 */
export default async function setUpTestRun() {
  installMissingPrograms();
  const testDirectory = await mkdtemp(join(tmpdir(), 'baton-test-'));
  // When the tests run as root, PostgreSQL runs as another user, who must traverse this directory.
  await chmod(testDirectory, 0o711);
  globalThis.embeddedPostgres = await EmbeddedPostgres.open(join(testDirectory, 'cluster'));
  process.env.TEST_DIRECTORY = testDirectory;
  process.env.TEST_DATABASE_URL = globalThis.embeddedPostgres.url;
}
