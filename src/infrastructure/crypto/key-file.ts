import { randomUUID } from 'node:crypto';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { getErrorCode, getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';

/**
 * Returns the key in the file at `path`. If there is no such file, it is created with `newKey` and
 * owner-only permissions. Creation is atomic, so concurrent processes all read the same key.
 *
 * @throws StartupError if the file cannot be written or read.
 */
export async function readOrCreateKeyFile(path: string, newKey: string): Promise<string> {
  const tempPath = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o711 });
    await writeFile(tempPath, `${newKey}\n`, { mode: 0o600, flush: true });
    await link(tempPath, path).catch((error: unknown) => {
      if (getErrorCode(error) !== 'EEXIST') throw error;
    });
    await rm(tempPath);
    return (await readFile(path, 'utf8')).trim();
  } catch (error) {
    throw new StartupError(
      `BATON_DATA_DIR cannot store the key file ${basename(path)}: ${getErrorMessage(error)}`,
    );
  }
}
