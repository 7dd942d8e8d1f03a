import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { DEFAULT_ENTRY_POINT } from './server-process.js';

/**
 * Runs the `baton` command to completion. It inherits no environment variable except PATH.
 * @param options.input Written to its standard input.
 * @returns `{ exitCode, stdout, stderr }`. A non-zero exit code does not reject.
 */
export async function runCli(
  args,
  { env, input = '', cwd = process.env.TEST_DIRECTORY, entryPoint = DEFAULT_ENTRY_POINT } = {},
) {
  const child = spawn(process.execPath, [entryPoint, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  });
  // A command that exits without reading its input causes EPIPE.
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [exitCode]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { exitCode, stdout, stderr };
}
