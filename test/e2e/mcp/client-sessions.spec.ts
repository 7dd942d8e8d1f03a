import { getArtifactTexts } from '../../support/a2a-client.js';
import { useMcpServerFactory } from '../../support/mcp-servers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster({ BATON_MCP_SESSIONS: '2' });
const startMcpServer = useMcpServerFactory();
let callers, anonymousCaller;

beforeAll(async () => {
  const agent = await baton.registerInlineAgent(
    async (turn) => (await turn.mcp(turn.input.text).callTool('work', {})).parts,
    { access: 'public' },
  );
  const clients = await Promise.all([1, 2, 3].map(() => baton.createClient()));
  callers = clients.map(({ key }) => agent.withKey(key));
  anonymousCaller = agent.withKey(undefined);
});

const startServer = (settings, run = () => 'done') =>
  startMcpServer(baton, { work: { run } }, settings);

async function callInSequence(server, ...senders) {
  for (const sender of senders)
    expect(getArtifactTexts(await sender.sendMessage(server.slug))).toEqual(['done']);
}

describe('sessions with an MCP server', () => {
  test("are shared by one caller's tasks", async () => {
    const server = await startServer();
    await callInSequence(server, callers[0], callers[0]);
    expect(server.sessions.size).toBe(1);
  });

  test('are not shared by two callers', async () => {
    const server = await startServer();
    await callInSequence(server, callers[0], callers[1]);
    expect(server.sessions.size).toBe(2);
  });

  test('are not shared by two anonymous tasks', async () => {
    const server = await startServer();
    await callInSequence(server, anonymousCaller, anonymousCaller);
    expect(server.sessions.size).toBe(2);
  });

  test('are shared by all callers with sharedSession', async () => {
    const server = await startServer({ sharedSession: true });
    await callInSequence(server, callers[0], callers[1], anonymousCaller);
    expect(server.sessions.size).toBe(1);
  });

  test('end above BATON_MCP_SESSIONS, after their calls in flight', async () => {
    const firstCall = Promise.withResolvers();
    const server = await startServer({}, () =>
      server.toolCalls.length === 1 ? firstCall.promise : 'done',
    );
    const firstTask = callers[0].sendMessage(server.slug);
    await waitUntil(() => server.toolCalls.length === 1);
    const [firstSessionId] = server.sessions.keys();
    await callInSequence(server, callers[1], callers[2]);
    firstCall.resolve('done late');
    expect(getArtifactTexts(await firstTask)).toEqual(['done late']);
    await waitUntil(() => !server.sessions.has(firstSessionId));
    expect(server.sessions.size).toBe(2);
  });
});
