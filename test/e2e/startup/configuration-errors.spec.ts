import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { findFreePort } from '../../support/ports.js';
import { expectFailedStart } from './failed-start.js';
import { createProjectDirectory } from './project-directory.js';

let directory;
beforeEach(async () => (directory = await createProjectDirectory()));

describe('baton serve with an invalid setting', () => {
  test.each([
    [{ PORT: 'http' }, 'PORT must be an integer'],
    [{ BATON_ROLE: 'boss' }, 'BATON_ROLE must be one of all, api, worker'],
    [{ BATON_AGENTS_DIR: 'nowhere' }, 'BATON_AGENTS_DIR must be an existing directory'],
    [{ DATABASE_URL: 'postgres://127.0.0.1/x' }, 'BATON_SECRET_KEY is required'],
  ])('reports %j in one line', async (env, expectedMessage) => {
    expect(await expectFailedStart(env, directory)).toContain(expectedMessage);
  });

  test('reads it from a CRLF .env file with a byte order mark', async () => {
    await writeFile(join(directory, '.env'), '\ufeffBATON_ROLE = "boss" # comment\r\n');
    expect(await expectFailedStart({}, directory)).toContain('BATON_ROLE must be one of');
  });
});

describe('baton serve with an unavailable resource', () => {
  const buildUnreachableAuthority = async () => `user:hunter2@127.0.0.1:${await findFreePort()}`;

  test('names an unreachable DATABASE_URL without its password', async () => {
    const env = {
      DATABASE_URL: `postgres://${await buildUnreachableAuthority()}/x`,
      BATON_SECRET_KEY: '0'.repeat(64),
    };
    const output = await expectFailedStart(env, directory);
    expect(output).toContain('Cannot connect to DATABASE_URL');
    expect(output).not.toContain('hunter2');
  });

  test('names an unreachable REDIS_URL without its password', async () => {
    const env = { REDIS_URL: `redis://${await buildUnreachableAuthority()}` };
    const output = await expectFailedStart(env, directory);
    expect(output).toContain('Cannot connect to REDIS_URL');
    expect(output).not.toContain('hunter2');
  });

  test('names a PORT that is in use before creating the data directory', async () => {
    const port = await findFreePort();
    const listener = createServer().listen(port, '127.0.0.1');
    await once(listener, 'listening');
    const output = await expectFailedStart({ PORT: String(port) }, directory).finally(() =>
      listener.close(),
    );
    expect(output).toContain(`PORT ${port} is already in use`);
    expect(existsSync(join(directory, '.baton'))).toBe(false);
  });
});
