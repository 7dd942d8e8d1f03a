import { rm } from 'node:fs/promises';

/** Stops the PostgreSQL server that `global-setup.js` started, and deletes TEST_DIRECTORY. */
export default async function tearDownTestRun() {
  await globalThis.embeddedPostgres.close();
  await rm(process.env.TEST_DIRECTORY, { recursive: true, force: true });
}
