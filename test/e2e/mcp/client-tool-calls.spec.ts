import { getState, getStatusText } from '../../support/a2a-client.js';
import { useMcpServerFactory } from '../../support/mcp-servers.js';
import { createToolCallScript } from '../../support/mock-llm-provider.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { parseToolResults, useMcpAgentFactory, waitForever } from './mcp-helpers.js';

const baton = useTestCluster();
const registerMcpAgent = useMcpAgentFactory(baton);
const startMcpServer = useMcpServerFactory();

describe('the tool list', () => {
  const tool = { run: () => 'done' };
  let server, agent, requests;
  const getOfferedToolNames = () =>
    requests.at(-1).tools.map(({ name }) => name.replace(`${server.slug}__`, ''));
  beforeEach(async () => {
    server = await startMcpServer(baton, { a: tool, b: tool, c: tool, d: tool, secret: tool });
    const script = createToolCallScript([`${server.slug}__secret`]);
    const mcp = [{ server: server.slug, allow: ['a', 'd', 'new'] }];
    ({ agent, requests } = await registerMcpAgent(script, mcp));
  });

  test('contains the allowlisted tools of every page', async () => {
    await agent.sendMessage();
    expect(getOfferedToolNames()).toEqual(['a', 'd']);
  });

  test('rejects a call to a tool that is not allowlisted', async () => {
    const toolResults = parseToolResults(await agent.sendMessage());
    expect(toolResults).toEqual([`There is no tool "${server.slug}__secret".`]);
    expect(server.toolCalls).toEqual([]);
  });

  test('is refreshed after a list_changed notification', async () => {
    await agent.sendMessage();
    server.tools.new = tool;
    await waitUntil(async () => {
      await server.notifyToolListChanged();
      await agent.sendMessage();
      return getOfferedToolNames().includes('new');
    });
  });
});

describe('tool calls', () => {
  test('run in parallel', async () => {
    const run = () => waitUntil(() => server.toolCalls.length === 3).then(() => 'done');
    const server = await startMcpServer(baton, { barrier: { run } });
    const script = createToolCallScript(['barrier'], ['barrier'], ['barrier']);
    const { agent } = await registerMcpAgent(script, [server.slug]);
    expect(parseToolResults(await agent.sendMessage())).toEqual(['done', 'done', 'done']);
  });

  test('are executed once when an expired session has to be reopened', async () => {
    const server = await startMcpServer(baton, { pay: { run: () => 'paid' } });
    const { agent } = await registerMcpAgent(createToolCallScript(['pay']), [server.slug]);
    await agent.sendMessage();
    server.sessions.clear();
    expect(parseToolResults(await agent.sendMessage())).toEqual(['paid']);
    expect(server.toolCalls).toEqual(['pay', 'pay']);
  });

  test('report an unknown outcome as soon as the connection closes', async () => {
    const run = () => {
      server.httpServer.closeAllConnections();
      return waitForever();
    };
    const server = await startMcpServer(baton, { pay: { run } }, { timeoutMs: 600_000 });
    const { agent } = await registerMcpAgent(createToolCallScript(['pay']), [server.slug]);
    expect(parseToolResults(await agent.sendMessage())[0]).toMatch(/outcome is unknown/);
    expect(server.toolCalls).toEqual(['pay']);
  });

  test('are aborted when the task is canceled', async () => {
    let toolSignal;
    const run = (_, signal) => {
      toolSignal = signal;
      return waitForever();
    };
    const server = await startMcpServer(baton, { slow: { run } });
    const { agent } = await registerMcpAgent(createToolCallScript(['slow']), [server.slug]);
    const { id } = await agent.submitMessage();
    await waitUntil(() => toolSignal);
    await agent.cancelTask(id);
    await waitUntil(() => toolSignal.aborted);
    expect(getState(await agent.getTask(id))).toBe('CANCELED');
  });
});

describe('the result that the model receives', () => {
  const errorResult = { content: [{ type: 'text', text: 'No such account' }], isError: true };
  const cases = [
    ['an error result', () => errorResult, /^No such account$/],
    ['a protocol error', () => Promise.reject(new Error('Broken')), /failed: .*Broken/],
    ['a timeout', waitForever, /outcome is unknown: .*timed out/],
    ['the truncation of a long text', () => 'x'.repeat(150_000), /first 100000 of 150000/],
    ['a result slightly over maxResultBytes', () => 'x'.repeat(300_000), /maxResultBytes/],
    ['a result far over maxResultBytes', () => 'x'.repeat(6_000_000), /maxResultBytes/],
  ].map(([title, run, expectedResult], index) => ({ title, run, expectedResult, index }));
  let toolResults;

  beforeAll(async () => {
    const tools = Object.fromEntries(cases.map(({ run, index }) => [`tool${index}`, { run }]));
    const server = await startMcpServer(baton, tools, { timeoutMs: 3000, maxResultBytes: 200_000 });
    const callAllTools = createToolCallScript(...Object.keys(tools).map((name) => [`__${name}`]));
    const script = (request, requestCount) => (requestCount > 1 ? 'Done.' : callAllTools(request));
    const { agent, requests } = await registerMcpAgent(script, [server.slug]);
    await agent.sendMessage();
    ({ toolResults } = requests[1]);
    expect(toolResults).toHaveLength(cases.length);
  });

  test.each(cases)('reports $title', ({ index, expectedResult }) => {
    expect(toolResults[index].slice(-150)).toMatch(expectedResult);
  });
});

describe('tool approval', () => {
  let server;
  beforeEach(async () => {
    server = await startMcpServer(baton, {
      pay: { run: () => 'paid' },
      read: { run: () => 'data' },
    });
  });

  test('defers only the listed tool until the caller approves it', async () => {
    const script = createToolCallScript(['__pay'], ['__read']);
    const { agent } = await registerMcpAgent(script, [{ server: server.slug, approve: ['pay'] }]);
    const { id: taskId } = await agent.sendMessage();
    expect(server.toolCalls).toEqual(['read']);
    const task = await agent.sendMessage({ parts: [{ data: { approved: true } }] }, { taskId });
    expect(parseToolResults(task)).toEqual(['paid', 'data']);
    expect(server.toolCalls).toEqual(['read', 'pay']);
  });

  test('fails the task if approve lists a tool that does not exist', async () => {
    const script = createToolCallScript(['__pay']);
    const { agent } = await registerMcpAgent(script, [{ server: server.slug, approve: ['pya'] }]);
    expect(getStatusText(await agent.sendMessage())).toMatch(/no tool "pya" to approve/);
  });
});
