import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { getErrorCode } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';

const IS_LINUX = process.platform === 'linux';

interface UnixAccount {
  uid: number;
  gid: number;
}

/**
 * The data directory of a PostgreSQL cluster, which only its owner can access.
 *
 * On Linux, the server and its clients address the directory through an open file descriptor, for
 * two reasons. PostgreSQL does not run as root, and the unprivileged account that runs it instead
 * cannot traverse a path such as /root/baton. Also, a socket's path is limited to 107 bytes.
 */
export class DataDirectory {
  /** The directory's path for the binaries that `runBinary` starts. */
  readonly serverPath: string;
  /** The directory's path for this process and its other child processes. */
  readonly clientPath: string;
  private readonly fileDescriptor: number;
  private readonly account = process.getuid?.() === 0 ? findUnprivilegedAccount() : undefined;

  /** Creates the directory at `path` if it does not exist. */
  constructor(
    readonly path: string,
    private readonly binaryDirectory: string,
  ) {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    if (this.account) chownSync(path, this.account.uid, this.account.gid);
    this.fileDescriptor = openSync(path, 'r');
    this.serverPath = IS_LINUX ? '/proc/self/fd/3' : path;
    this.clientPath = IS_LINUX ? `/proc/${process.pid}/fd/${this.fileDescriptor}` : path;
  }

  /**
   * Runs `binary` on this directory and waits for it to exit.
   *
   * @throws Error with the binary's standard error if its exit code is not 0.
   * @throws StartupError if the account has no permission to execute the binary.
   */
  async runBinary(binary: 'initdb' | 'pg_ctl', args: string[]): Promise<void> {
    const child = spawn(join(this.binaryDirectory, binary), ['-D', this.serverPath, ...args], {
      ...this.account,
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
      stdio: ['ignore', 'ignore', 'pipe', this.fileDescriptor],
      // Ctrl-C must signal only Baton, which needs its database to requeue tasks at shutdown.
      detached: true,
    });
    const [stderr] = await Promise.all([
      child.stderr && text(child.stderr),
      once(child, 'exit'),
    ]).catch((error: unknown) => {
      if (getErrorCode(error) !== 'EACCES') throw error;
      throw new StartupError(
        `PostgreSQL cannot run as root, and no other user can access ${this.binaryDirectory}. ` +
          'Start Baton as another user, or set BATON_DATA_DIR to a directory that all users can traverse',
      );
    });
    if (child.exitCode !== 0) throw new Error(stderr?.trim() || `${binary} failed`);
  }

  close(): void {
    closeSync(this.fileDescriptor);
  }
}

function findUnprivilegedAccount(): UnixAccount {
  try {
    return getAccount('postgres');
  } catch {
    return getAccount('nobody');
  }
}

/** @throws Error if there is no user named `userName`. */
function getAccount(userName: string): UnixAccount {
  const readId = (flag: string) =>
    Number(execFileSync('id', [flag, userName], { encoding: 'utf8', stdio: 'pipe' }));
  return { uid: readId('-u'), gid: readId('-g') };
}
