import { execFile } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';

const execFileAsync = promisify(execFile);

export const MIN_POSTGRES_VERSION = 15;

/**
 * Directories whose matching entries contain a `bin` directory: those of Debian, Red Hat, Homebrew
 * (two) and Postgres.app.
 */
const INSTALL_ROOTS = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-\d+$/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d+$/],
] as const;

/**
 * Returns the directory that contains `initdb` and `pg_ctl`. If there is none, PostgreSQL is
 * installed under `baseDirectory` with micromamba.
 *
 * @param majorVersion The version of an existing cluster, which no other version can open. Without
 *   it, the newest installed version is selected.
 * @throws StartupError if no suitable version is installed or can be installed.
 */
export async function findPostgresBinaries(
  baseDirectory: string,
  majorVersion?: number,
): Promise<string> {
  const condaPrefix = join(baseDirectory, 'programs');
  const condaBinaries = join(condaPrefix, 'bin');
  const candidates = [condaBinaries, ...searchPath('pg_ctl'), ...listSystemInstallations()];
  const binaryDirectory = await selectInstallation(candidates, majorVersion);
  if (binaryDirectory) return binaryDirectory;
  await installPostgres(condaPrefix, majorVersion);
  return condaBinaries;
}

async function installPostgres(condaPrefix: string, majorVersion?: number): Promise<void> {
  const requirement = `PostgreSQL ${majorVersion ?? `${MIN_POSTGRES_VERSION} or later`}`;
  if (searchPath('micromamba').length === 0) {
    const aptPackage = majorVersion ? `postgresql-${majorVersion}` : 'postgresql';
    throw new StartupError(
      `${requirement} is not installed. Install it (apt-get install ${aptPackage}, ` +
        `or brew install postgresql@${majorVersion ?? 17}), set DATABASE_URL, or run: docker compose up`,
    );
  }
  logger.info(`Installing ${requirement} from conda-forge into BATON_DATA_DIR`);
  const packageSpec = `postgresql${majorVersion ? `=${majorVersion}` : `>=${MIN_POSTGRES_VERSION}`}`;
  const channelArgs = ['--override-channels', '--channel', 'conda-forge'];
  const args = ['create', '-qy', '-p', condaPrefix, ...channelArgs, packageSpec];
  try {
    await execFileAsync('micromamba', args);
  } catch (error) {
    throw new StartupError(
      `micromamba could not install ${requirement}: ${getErrorMessage(error)}`,
    );
  }
}

/** @returns `undefined` if none of `directories` contains a server of a suitable version. */
async function selectInstallation(
  directories: string[],
  majorVersion?: number,
): Promise<string | undefined> {
  const serverDirectories = [...new Set(directories)].filter((directory) =>
    ['initdb', 'postgres'].every((binary) => existsSync(join(directory, binary))),
  );
  const installations = await Promise.all(
    serverDirectories.map(async (directory) => ({
      directory,
      version: await readMajorVersion(directory),
    })),
  );
  return installations
    .filter(({ version }) =>
      majorVersion ? version === majorVersion : version >= MIN_POSTGRES_VERSION,
    )
    .sort((a, b) => b.version - a.version)[0]?.directory;
}

/** @returns 0 if `pg_ctl` cannot be executed. */
function readMajorVersion(binaryDirectory: string): Promise<number> {
  return execFileAsync(join(binaryDirectory, 'pg_ctl'), ['--version']).then(
    ({ stdout }) => Number(/\d+/.exec(stdout)?.[0]),
    () => 0,
  );
}

/** Returns the directory of each `binary` on the PATH, after resolving symbolic links. */
function searchPath(binary: string): string[] {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, binary))
    .filter((path) => existsSync(path))
    .map((path) => dirname(realpathSync(path)));
}

function listSystemInstallations(): string[] {
  return INSTALL_ROOTS.filter(([root]) => existsSync(root)).flatMap(([root, pattern]) =>
    readdirSync(root)
      .filter((entry) => pattern.test(entry))
      .map((entry) => join(root, entry, 'bin')),
  );
}
