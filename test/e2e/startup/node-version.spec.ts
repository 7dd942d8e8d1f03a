import { readFileSync } from 'node:fs';
import { runCli } from '../../support/cli.js';

const manifest = JSON.parse(
  readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'),
);
const MINIMUM_VERSION = manifest.engines.node.replace('>=', '');

/** Runs `baton --help` in a process that reports `version` as its Node.js version. */
function runWithNodeVersion(version) {
  const preloadSource = `
    Object.defineProperty(process.versions, 'node', { value: '${version}' });
    Object.defineProperty(process, 'version', { value: 'v${version}' });`;
  const preloadUrl = `data:text/javascript,${encodeURIComponent(preloadSource)}`;
  return runCli(['--help'], { env: { NODE_OPTIONS: `--import=${preloadUrl}` } });
}

describe('the Node.js version check', () => {
  // 26.0.0 differs from the minimum only in its minor version; 8.17.0 sorts after it as a string.
  test.each(['24.11.0', '26.0.0', '8.17.0'])(
    'exits with code 1 after one line on %s',
    async (version) => {
      expect(await runWithNodeVersion(version)).toEqual({
        exitCode: 1,
        stdout: '',
        stderr: `baton: Node.js ${MINIMUM_VERSION} or later is required, but this is v${version}.\n`,
      });
    },
  );

  test('accepts the minimum version', async () => {
    expect(await runWithNodeVersion(`${MINIMUM_VERSION}.0`)).toMatchObject({
      exitCode: 0,
      stderr: '',
    });
  });
});
