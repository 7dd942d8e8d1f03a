import { ADMIN_KEY, TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = new TestCluster();
/** What the cluster reported after three tasks, before its only worker was stopped. */
let withWorker;
let queuedTaskId;

const getOverview = async () => (await baton.callAdminApi('GET', 'overview')).body;
const listTasks = async (query) => (await baton.callAdminApi('GET', `tasks?${query}`)).body.items;

beforeAll(async () => {
  await baton.initialize();
  const [, worker] = await Promise.all(
    ['api', 'worker'].map((role) => baton.startNode({ BATON_ROLE: role })),
  );
  const run = async ({ input }) =>
    input.text === 'fail' ? Promise.reject(new Error('No')) : 'Yes';
  const agent = await baton.registerInlineAgent(run, {}, 'flaky');
  for (const text of ['a', 'b', 'fail']) await agent.sendMessage(text);

  const fetchMetrics = (key) =>
    fetch(`${worker.url}/metrics`, { headers: { authorization: `Bearer ${key}` } });
  withWorker = {
    invalidKeyStatus: (await fetchMetrics('none')).status,
    callerKeyStatus: (await fetchMetrics((await baton.createClient()).key)).status,
    overview: await waitUntil(async () => {
      const overview = await getOverview();
      return overview.totals.failed === 1 && overview;
    }),
    samples: (await (await fetchMetrics(ADMIN_KEY)).text())
      .split('\n')
      .filter((line) => /^\w/.test(line)),
  };

  await worker.stop();
  queuedTaskId = (await agent.submitMessage()).id;
});
afterAll(() => baton.destroy());

describe('GET /metrics', () => {
  test('returns 401 for an invalid key', () => {
    expect(withWorker.invalidKeyStatus).toBe(401);
  });

  test('returns 403 for the caller role', () => {
    expect(withWorker.callerKeyStatus).toBe(403);
  });

  test('counts tasks', () => {
    expect(withWorker.samples).toEqual(
      expect.arrayContaining([
        'baton_tasks_total{agent="flaky",state="completed"} 2',
        'baton_task_duration_seconds_count 3',
        'baton_tasks_queued 0',
      ]),
    );
  });

  test('prefixes every metric with baton_', () => {
    expect(withWorker.samples.filter((line) => !line.startsWith('baton_'))).toEqual([]);
  });
});

describe('GET overview', () => {
  test('summarizes finished tasks', () => {
    expect(withWorker.overview.totals).toMatchObject({ completed: 2, p50Ms: expect.any(Number) });
  });

  test('lists failing agents', () => {
    expect(withWorker.overview.failingAgents).toMatchObject([
      { agent: 'flaky', failed: 1, completed: 2 },
    ]);
  });

  test('lists running nodes', () => {
    expect(withWorker.overview.nodes).toMatchObject([
      { role: 'api', up: true },
      { role: 'worker', slots: 256 },
    ]);
  });

  test('omits a node that has shut down', async () => {
    expect((await getOverview()).nodes).toMatchObject([{ role: 'api' }]);
  });

  test('counts queued tasks', async () => {
    expect((await getOverview()).queued).toBe(1);
  });
});

describe('GET tasks', () => {
  test('marks a task that no worker has claimed as queued', async () => {
    expect(await listTasks('state=submitted&agent=flaky')).toMatchObject([
      { id: queuedTaskId, queued: true },
    ]);
  });

  test('filters by state', async () => {
    expect(await listTasks('state=failed')).toHaveLength(1);
  });

  test('combines filters', async () => {
    expect(await listTasks('state=completed&agent=flaky&roots=true')).toHaveLength(2);
  });
});
