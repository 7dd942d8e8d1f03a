import { useRemoteAgentFactory } from '../../support/remote-agent-server.js';
import { QUEUE_BACKENDS, useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { fetchAgentCard, getAgentResource } from './remote-helpers.js';

const startRemoteAgent = useRemoteAgentFactory();

describe.each(QUEUE_BACKENDS)('the scheduled refresh on the %s queue backend', (backend) => {
  const baton = useTestCluster({ BATON_REFRESH_MS: '300' }, backend);
  let remote, agent;
  const waitForHealth = (health) =>
    waitUntil(async () => (await getAgentResource(agent)).status.health === health);

  async function renameRemoteAgent() {
    remote.card = { ...remote.card, name: 'Renamed' };
    await waitUntil(async () => (await fetchAgentCard(agent)).name === 'Renamed');
  }

  beforeEach(async () => {
    remote = await startRemoteAgent();
    agent = await baton.registerRemoteAgent({ url: remote.url });
  });
  afterEach(() => baton.callAdminApi('DELETE', `agents/${agent.slug}`));

  test('imports a changed card, even after Redis has lost the schedule', async () => {
    await waitUntil(() => remote.requests.some(({ headers }) => headers['if-none-match']));
    await baton.redis?.flushAll();
    await renameRemoteAgent();
  });

  test('keeps the last valid card while the remote card is invalid', async () => {
    await renameRemoteAgent();
    const validCard = remote.card;
    remote.card = { error: 'invalid' };
    await waitForHealth('unhealthy');
    expect(await getAgentResource(agent)).toMatchObject({
      revision: 2,
      status: { lastError: expect.stringContaining('not an A2A agent card') },
    });
    const directory = await (await agent.fetchPath('..?health=unhealthy')).json();
    expect(directory.items).toMatchObject([{ name: 'Renamed' }]);
    remote.card = validCard;
    await waitForHealth('healthy');
  });

  test('marks an unreachable remote agent as unhealthy', async () => {
    await waitForHealth('healthy');
    remote.stop();
    await waitForHealth('unhealthy');
  });
});
