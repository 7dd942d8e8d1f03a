import { getState } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { useMcpClientFactory } from '../../support/mcp-servers.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { callTool, MCP_CLIENT_MODES, postMcpRequest } from './mcp-helpers.js';

const baton = useTestCluster();
const connectMcpClient = useMcpClientFactory();

let agent, shortWaitNode;
beforeAll(async () => {
  agent = await baton.registerInlineAgent(
    async (turn) => {
      await turn.progress(`Started ${turn.taskId}`);
      await waitAtBarrier(turn.input.text);
      return 'Finished';
    },
    {},
    'slow',
  );
  shortWaitNode = await baton.startNode({ BATON_MCP_WAIT_MS: '100' });
});

describe('a pending tool call', () => {
  test.each(MCP_CLIENT_MODES)(
    'is canceled through any node once it has reported progress (%s mode)',
    async (mode) => {
      const routeRequest = (url, init) => {
        const isCancellation = String(init?.body).includes('notifications/cancelled');
        return fetch(isCancellation ? `${shortWaitNode.url}/mcp` : url, init);
      };
      const client = await connectMcpClient(baton, ADMIN_KEY, { mode, fetch: routeRequest });
      const abortController = new AbortController();
      let taskId;
      const onprogress = ({ message }) => {
        taskId ??= /Started (.+)/.exec(message)?.[1];
        if (taskId) abortController.abort();
      };
      const options = { onprogress, signal: abortController.signal };
      await expect(callTool(client, 'slow', { input: 'never' }, options)).rejects.toThrow();
      expect(getState(await agent.waitUntilSettled(taskId))).toBe('CANCELED');
    },
  );

  test('is not canceled when a legacy client disconnects', async () => {
    const abortController = new AbortController();
    const params = { name: 'slow', arguments: { input: 'disconnected' } };
    const body = { method: 'tools/call', params };
    postMcpRequest(baton, body, { 'x-api-key': ADMIN_KEY }, abortController.signal).catch(() => {});
    await baton.checkpoints.waitForCheckpoint('disconnected');
    abortController.abort();
    const [{ id }] = (await baton.callAdminApi('GET', 'tasks?agent=slow&limit=1')).body.items;
    baton.checkpoints.releaseBarrier('disconnected');
    expect(getState(await agent.waitUntilSettled(id))).toBe('COMPLETED');
  });
});

describe('a task that outlasts BATON_MCP_WAIT_MS', () => {
  let client;
  const startTask = async (input) => (await callTool(client, 'slow', { input })).structuredContent;
  beforeEach(async () => {
    client = await connectMcpClient(shortWaitNode, ADMIN_KEY);
  });

  test('is returned with an instruction to call getTask', async () => {
    expect((await startTask('never')).next).toMatch(/still running.*getTask/);
  });

  test('can be canceled with cancelTask', async () => {
    const result = await callTool(client, 'cancelTask', await startTask('never'));
    expect(result.structuredContent.state).toBe('canceled');
  });

  test('can be awaited with getTask on another node', async () => {
    const task = await startTask('later');
    const pendingResult = callTool(await connectMcpClient(baton, ADMIN_KEY), 'getTask', task);
    baton.checkpoints.releaseBarrier('later');
    expect((await pendingResult).content).toEqual([{ type: 'text', text: 'Finished' }]);
  });
});
