import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { findFreePort } from './ports.js';
import { waitUntil } from './wait-until.js';

/** The compiled `baton` command of this checkout. */
export const DEFAULT_ENTRY_POINT = join(import.meta.dirname, '../../dist/src/main.js');

const START_TIMEOUT_MS = 55_000;

/** A `baton serve` child process. It inherits no environment variable except PATH. */
export class ServerProcess {
  /** Everything written to stdout and stderr so far, interleaved. */
  output = '';

  /**
   * Spawns the server, on a free port unless `env.PORT` is set. Does not wait until it is ready.
   * @param options.cwd The working directory. Defaults to TEST_DIRECTORY.
   * @param options.entryPoint The `main.js` to run, such as that of another release. Defaults to
   * `DEFAULT_ENTRY_POINT`.
   */
  static async spawn(env, options) {
    return new ServerProcess({ PORT: String(await findFreePort()), ...env }, options);
  }

  constructor(env, { cwd = process.env.TEST_DIRECTORY, entryPoint = DEFAULT_ENTRY_POINT } = {}) {
    this.env = env;
    this.url = `http://127.0.0.1:${env.PORT}`;
    this.child = spawn(process.execPath, [entryPoint, 'serve'], {
      cwd,
      env: { PATH: process.env.PATH, ...env },
    });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    /** Resolves to the exit code, or to null if a signal terminated the process. */
    this.exited = once(this.child, 'close').then(([exitCode]) => exitCode);
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Resolves to this process once it serves requests. @throws With its output, if it exits first. */
  async waitUntilReady() {
    await waitUntil(
      () => this.output.includes('Baton is ready') || !this.isRunning,
      START_TIMEOUT_MS,
    );
    if (!this.isRunning) throw new Error(`The server exited before it was ready:\n${this.output}`);
    return this;
  }

  /** Sends `signal` and waits for the process to exit. @returns The exit code. */
  stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    return this.exited;
  }

  kill() {
    return this.stop('SIGKILL');
  }
}
