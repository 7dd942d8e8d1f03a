import { chmod, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';

/** Creates an empty working directory whose name contains spaces and a non-ASCII character. */
export async function createProjectDirectory() {
  const directory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'my project é '));
  // When the tests run as root, PostgreSQL runs as another user, who must traverse this directory.
  await chmod(directory, 0o711);
  return directory;
}
