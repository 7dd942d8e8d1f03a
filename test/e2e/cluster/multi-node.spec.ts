import { recordCheckpoint, sleep } from '../../support/agent-helpers.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { API_ROLE_ENV, WORKER_ROLE_ENV } from './cluster-helpers.js';

describe('nodes that start concurrently on an empty database', () => {
  const baton = new TestCluster();
  let apiNodes;
  beforeAll(async () => {
    await baton.initialize();
    const nodeEnvs = [{}, API_ROLE_ENV, API_ROLE_ENV, WORKER_ROLE_ENV];
    apiNodes = (await Promise.all(nodeEnvs.map((env) => baton.startNode(env)))).slice(0, 3);
  });
  afterAll(() => baton.destroy());

  test('serve the same task interchangeably', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.artifact('a', (await turn.ask('?')).text);
      await sleep(60_000, '', { signal: turn.signal }).finally(() => recordCheckpoint('aborted'));
    });
    const clients = apiNodes.map((node) => agent.withNode(node));
    const { id: taskId } = await clients[0].sendMessage();
    const streams = await Promise.all(clients.map((client) => client.subscribeToTask(taskId)));
    await clients[1].submitMessage('yes', { taskId });
    await streams[2].readUntil((event) => event.artifactUpdate);
    await clients[2].cancelTask(taskId);
    await baton.checkpoints.waitForCheckpoint('aborted');
    for (const stream of streams) expect(await stream.readAllEvents()).toEqual(streams[0].events);
    expect(summarizeEvents(streams[0].events)).toEqual([
      'task INPUT_REQUIRED',
      'WORKING',
      'chunk yes',
      'CANCELED',
    ]);
  });

  test('all stop serving an agent that is disabled', async () => {
    const agent = await baton.registerModuleAgent('task-echo.mjs');
    const getCardStatus = async (node) =>
      (await agent.withNode(node).fetchPath('.well-known/agent-card.json')).status;
    // Loads the agent into each node's cache.
    for (const node of apiNodes) await waitUntil(async () => (await getCardStatus(node)) === 200);
    await baton.callAdminApi('POST', `agents/${agent.slug}/disable`);
    for (const node of apiNodes)
      await waitUntil(async () => (await getCardStatus(node)) === 404, 5000);
  });
});
