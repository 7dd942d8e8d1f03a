import { runCli } from '../../support/cli.js';
import { findFreePort } from '../../support/ports.js';
import { ADMIN_KEY } from '../../support/test-cluster.js';

/** A loopback URL on which nothing listens. */
let url;
beforeAll(async () => (url = `http://127.0.0.1:${await findFreePort()}`));

const runCommand = (args) => runCli(args, { env: { BATON_URL: url, BATON_KEY: ADMIN_KEY } });

describe('baton without a server', () => {
  test("prints a subcommand's usage for --help", async () => {
    expect(await runCommand(['tasks', 'watch', '--help'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^Usage: baton tasks watch/),
    });
  });

  test.each([
    ['a missing command', []],
    ['an unknown command', ['task']],
    ['a missing option', ['apply']],
    ['an invalid option value', ['tasks', '--limit', 'many']],
  ])('exits with code 2 for %s', async (_, args) => {
    expect(await runCommand(args)).toMatchObject({ exitCode: 2, stdout: '' });
  });
});
