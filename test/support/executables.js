import { existsSync, globSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * Searches PATH and /usr/sbin for each of `names` in turn.
 * @returns The path of the first executable found, or undefined.
 */
export function tryFindExecutable(...names) {
  const directories = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find(existsSync);
}

/** As `tryFindExecutable`. @throws If none of `names` is found. */
export function findExecutable(...names) {
  const path = tryFindExecutable(...names);
  if (!path) throw new Error(`Executable not found in PATH: ${names.join(' or ')}`);
  return path;
}

/** @returns CHROMIUM if it is set, otherwise the path of Chromium or Chrome, or undefined. */
export function tryFindChromium() {
  return (
    process.env.CHROMIUM ??
    tryFindExecutable('chromium', 'chromium-browser', 'google-chrome') ??
    [
      '/Applications/Chromium.app/Contents/MacOS/Chromium',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    ].find(existsSync)
  );
}

/** @returns TEST_REDIS_SERVER if it is set, otherwise the path of `redis-server`, or undefined. */
export function tryFindRedisServer() {
  return process.env.TEST_REDIS_SERVER ?? tryFindExecutable('redis-server');
}

/** @returns The path of an `initdb` in a directory that Baton searches, or undefined. */
export function tryFindInitdb() {
  return (
    tryFindExecutable('initdb') ??
    globSync([
      '/usr/lib/postgresql/*/bin/initdb',
      '/usr/pgsql-*/bin/initdb',
      '/opt/homebrew/opt/postgresql*/bin/initdb',
      '/usr/local/opt/postgresql*/bin/initdb',
      '/Applications/Postgres.app/Contents/Versions/*/bin/initdb',
    ])[0]
  );
}
