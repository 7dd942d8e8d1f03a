import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { buildMessage } from '../../support/a2a-client.js';
import { useMcpServerFactory } from '../../support/mcp-servers.js';
import { createToolCallScript, useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { CALLER_SPAN_ID, TRACE_HEADERS, TRACE_ID } from './trace-context.js';

/**
 * Creates a cluster without nodes, and an OTLP collector to which it exports, for the duration of
 * the enclosing `describe`.
 * @returns The cluster, and `otlpRequests`, which accumulates each request's `path` and `body`.
 */
function useTracedCluster(env) {
  const baton = new TestCluster();
  const otlpRequests = [];
  const collector = createServer(async (request, response) => {
    otlpRequests.push({ path: request.url, body: await buffer(request) });
    response.end();
  });
  beforeAll(async () => {
    await once(collector.listen(0, '127.0.0.1'), 'listening');
    await baton.initialize({
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
      OTEL_BSP_SCHEDULE_DELAY: '50',
      ...env,
    });
  });
  afterAll(async () => {
    await baton.destroy();
    collector.close().closeAllConnections();
  });
  return { baton, otlpRequests };
}

/** Starts a node, sends it a message in a sampled trace, and stops it, which flushes exporters. */
async function runNodeForOneMessage(baton) {
  const node = await baton.startNode();
  const agent = await baton.registerModuleAgent('echo.mjs');
  await agent.callMethod('SendMessage', { message: buildMessage() }, TRACE_HEADERS);
  await node.stop();
}

describe('the trace of a workflow on separate API and worker nodes', () => {
  const EXPECTED_SPAN_PATHS = [
    'send flow › run flow › run remote › send upstream › run upstream',
    'send flow › run flow › run llm › chat',
    'send flow › run flow › run llm › execute_tool add',
    'send flow › webhook',
  ];
  const { baton, otlpRequests } = useTracedCluster({
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    BATON_WEBHOOK_ALLOW: '127.0.0.1',
  });
  const llmProvider = useMockLlmProvider();
  const receiver = useWebhookReceiver();
  const startMcpServer = useMcpServerFactory();
  let model, mcpServer, endpoint;

  /** Returns the elements of `EXPECTED_SPAN_PATHS` that no exported span of the trace matches. */
  function findMissingSpanPaths() {
    const spans = otlpRequests
      .flatMap(({ body }) => JSON.parse(body).resourceSpans)
      .flatMap(({ scopeSpans }) => scopeSpans)
      .flatMap(({ spans }) => spans);
    function getSpanPath(span) {
      if (!span || span.parentSpanId === CALLER_SPAN_ID) return span?.name;
      const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
      return `${getSpanPath(parent)} › ${span.name}`;
    }
    const paths = spans.filter(({ traceId }) => traceId === TRACE_ID).map(getSpanPath);
    return EXPECTED_SPAN_PATHS.filter(
      (expected) => !paths.some((path) => path.startsWith(expected)),
    );
  }

  beforeAll(async () => {
    await Promise.all(['api', 'worker'].map((role) => baton.startNode({ BATON_ROLE: role })));
    const { url } = await baton.registerModuleAgent(
      'task-echo.mjs',
      { access: 'public' },
      'upstream',
    );
    await baton.registerRemoteAgent({ url }, {}, 'remote');
    mcpServer = await startMcpServer(baton, { add: { run: () => '2' } });
    model = await baton.registerModel(llmProvider, createToolCallScript(['add']));
    await baton.registerLlmAgent(
      { model: model.slug, tools: { mcp: [mcpServer.slug] } },
      {},
      'llm',
    );
    const steps = [
      { id: 'a', agent: 'remote' },
      { id: 'b', agent: 'llm' },
    ];
    const workflow = await baton.registerWorkflowAgent(steps, ['b'], {}, 'flow');
    endpoint = receiver.createEndpoint();
    const configuration = { taskPushNotificationConfig: { url: endpoint.url } };
    const params = { message: buildMessage('private words'), configuration };
    await workflow.callMethod('SendMessage', params, TRACE_HEADERS);
    // After a timeout, the test of the span paths reports which ones are missing.
    await waitUntil(() => findMissingSpanPaths().length === 0).catch(() => {});
  });

  test("nests the span of every operation under the caller's span", () => {
    expect(findMissingSpanPaths()).toEqual([]);
  });

  test('propagates to the model provider', () => {
    expect(model.requests[0].headers.traceparent).toContain(TRACE_ID);
  });

  test('propagates to the MCP server', () => {
    expect(mcpServer.requestHeaders.at(-1).traceparent).toContain(TRACE_ID);
  });

  test('propagates to the webhook endpoint', () => {
    expect(endpoint.requests[0].headers.traceparent).toContain(TRACE_ID);
  });

  test('contains no message content', () => {
    expect(otlpRequests.map(({ body }) => body).join()).not.toContain('private words');
  });
});

describe('the default exporter', () => {
  // With this delay, only the shutdown exports spans.
  const { baton, otlpRequests } = useTracedCluster({ OTEL_BSP_SCHEDULE_DELAY: '600000' });
  beforeAll(() => runNodeForOneMessage(baton));

  test('flushes buffered spans as protobuf at shutdown', () => {
    const exportedBytes = Buffer.concat(otlpRequests.map(({ body }) => body));
    expect(exportedBytes.includes(Buffer.from(TRACE_ID, 'hex'))).toBe(true);
  });

  test('sends only traces to the collector', () => {
    expect(new Set(otlpRequests.map(({ path }) => path))).toEqual(new Set(['/v1/traces']));
  });
});

describe('OTEL_TRACES_SAMPLER=always_off', () => {
  const { baton, otlpRequests } = useTracedCluster({ OTEL_TRACES_SAMPLER: 'always_off' });

  test("exports nothing, even when the caller's span is sampled", async () => {
    await runNodeForOneMessage(baton);
    expect(otlpRequests.map(({ path }) => path)).toEqual([]);
  });
});
