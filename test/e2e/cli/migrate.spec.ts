import { runCli } from '../../support/cli.js';
import { useTestClusterFactory } from '../../support/test-cluster.js';

const createCluster = useTestClusterFactory();

describe('baton migrate', () => {
  test('creates the schema without starting a server', async () => {
    const cluster = await createCluster();
    expect(await runCli(['migrate'], { env: cluster.env })).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/up to date/),
    });
    expect(await cluster.runSql('SELECT FROM tasks')).toEqual([]);
  });
});
