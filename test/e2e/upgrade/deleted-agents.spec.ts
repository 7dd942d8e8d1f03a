import { getState } from '../../support/a2a-client.js';
import { waitUntil } from '../../support/wait-until.js';
import { listFixtures } from './fixture.js';

describe('an agent that the first release deleted', () => {
  const fixture = listFixtures().find(({ name }) => name === 'v1');
  const { cluster } = fixture;
  const readAdmin = async (path) => (await cluster.callAdminApi('GET', path)).body;
  let suspendedTask;

  beforeAll(async () => {
    await fixture.restore();
    [suspendedTask] = await cluster.runSql(
      `SELECT id, agent FROM tasks
       WHERE state = 'TASK_STATE_INPUT_REQUIRED' AND parent_id IS NULL ORDER BY id LIMIT 1`,
    );
    await cluster.runSql('DELETE FROM agents WHERE slug = $1', [suspendedTask.agent]);
    for (const table of ['clients', 'groups']) {
      const grants = ['planned', suspendedTask.agent, '*'];
      await cluster.runSql(`UPDATE ${table} SET agents = $1`, [grants]);
    }
    await cluster.startNode({ BATON_ROLE: 'api' });
  });
  afterAll(() => fixture.destroy());

  test('has its suspended task canceled', async () => {
    const getTaskState = async () => getState((await readAdmin(`tasks/${suspendedTask.id}`)).task);
    await waitUntil(async () => (await getTaskState()) !== 'INPUT_REQUIRED');
    expect(await getTaskState()).toBe('CANCELED');
  });

  test.each(['clients', 'groups'])(
    'loses its grants from %s, which keep the rest',
    async (path) => {
      const { items } = await readAdmin(path);
      expect(items.at(-1).agents).toEqual(['planned', '*']);
    },
  );
});
