import { useMcpServerFactory } from '../../support/mcp-servers.js';
import { createToolCallScript } from '../../support/mock-llm-provider.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { parseToolResults, useMcpAgentFactory, waitForever } from './mcp-helpers.js';

const baton = useTestCluster({ BATON_LEASE_MS: '1000' });
const registerMcpAgent = useMcpAgentFactory(baton);
const startMcpServer = useMcpServerFactory();

describe('an LLM agent that crashes during tool calls', () => {
  test('repeats only the unfinished calls that are read-only or idempotent', async () => {
    const countCalls = (toolName) => server.toolCalls.filter((name) => name === toolName).length;
    const blockFirstCall = (toolName) => (countCalls(toolName) > 1 ? 'repeated' : waitForever());
    const server = await startMcpServer(baton, {
      done: { run: () => 'done' },
      pay: { run: () => blockFirstCall('pay') },
      read: { run: () => blockFirstCall('read'), annotations: { readOnlyHint: true } },
      set: { run: () => blockFirstCall('set'), annotations: { idempotentHint: true } },
    });
    const script = createToolCallScript(['__done'], ['__pay'], ['__read'], ['__set']);
    const { agent, requests } = await registerMcpAgent(script, [server.slug]);
    const { id } = await agent.submitMessage();
    await waitUntil(
      async () =>
        server.toolCalls.length === 4 &&
        JSON.stringify(await agent.getTask(id)).includes('__done completed'),
    );
    await baton.apiNode.kill();
    await baton.startNode();

    expect(parseToolResults(await agent.waitUntilSettled(id))).toEqual([
      'done',
      expect.stringMatching(/outcome is unknown/),
      'repeated',
      'repeated',
    ]);
    expect(server.toolCalls.toSorted()).toEqual(['done', 'pay', 'read', 'read', 'set', 'set']);
    expect(requests).toHaveLength(2);
  });
});
