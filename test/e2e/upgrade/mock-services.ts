import { AgentCard, Task, TaskState } from '@a2a-js/sdk';
import { DefaultRequestHandler } from '@a2a-js/sdk/server';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { MockMcpServer } from '../../support/mcp-servers.js';
import { MockLlmProvider } from '../../support/mock-llm-provider.js';
import { RemoteAgentServer } from '../../support/remote-agent-server.js';
import { waitUntil } from '../../support/wait-until.js';

/**
 * The origin of every URL in a fixture. It cannot be replaced on load, because it is part of the
 * associated data of stored credentials and of the encrypted webhook URLs. The port is below both
 * the ephemeral range and the range that other tests allocate from.
 */
export const MOCK_HOST = '127.0.0.41';
const MOCK_PORT = 19410;
export const MOCK_ORIGIN = `http://${MOCK_HOST}:${MOCK_PORT}`;
export const REMOTE_URL = `${MOCK_ORIGIN}/team/agent`;

/** How long to wait for a concurrent test run on this machine to release `MOCK_ORIGIN`. */
export const LISTEN_TIMEOUT_MS = 240_000;

const TOOL_NAMES = ['lookup', 'charge', 'refund'];

/**
 * The model, MCP server, remote agent, token endpoint, file host and webhook receiver of a fixture,
 * behind one HTTP server. While `isRecording`, they leave selected requests unanswered.
 */
export class MockServices {
  /** One `<scenario>[/<call name>] <action>` entry for each operation that must not be repeated. */
  effects = [];
  /** `{ path, headers }` of every request. */
  requests = [];
  /** `{ path, headers, body }` of every webhook request. */
  deliveries = [];
  /** `{ scenario, message, headers }` of every message that the remote agent received. */
  remoteMessages = [];
  server = createServer((request, response) =>
    this.routeRequest(request, response).catch(() => response.destroy()),
  );

  /** @param remoteTasks The result of `RemoteTaskStore.exportTasks` during the recording. */
  constructor({ isRecording = false, remoteTasks = {} }) {
    this.isRecording = isRecording;
    this.remoteTaskStore = new RemoteTaskStore(remoteTasks);
  }

  async start() {
    this.llmProvider = await new MockLlmProvider().start();
    this.llmProvider.addModel((request) => this.generateReply(request), 'model');
    const tools = TOOL_NAMES.map((name) => [
      name,
      {
        run: (input) => this.runTool(name, input),
        annotations: { readOnlyHint: name === 'lookup' },
      },
    ]);
    this.mcpServer = new MockMcpServer(Object.fromEntries(tools));
    this.remoteServer = await this.startRemoteServer();
    this.server.keepAliveTimeout = 0;
    await waitUntil(() => this.tryListen(), LISTEN_TIMEOUT_MS);
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
    this.llmProvider?.stop();
    this.remoteServer?.stop();
  }

  /** The sorted effects of one scenario, without the scenario's name. */
  getEffects(scenario) {
    return this.effects
      .filter((effect) => effect.split(/[/ ]/)[0] === scenario)
      .map((effect) => effect.slice(scenario.length + 1))
      .sort();
  }

  getDeliveries(scenario) {
    return this.deliveries.filter(({ path }) => path === `/webhooks/${scenario}`);
  }

  async tryListen() {
    try {
      await once(this.server.listen(MOCK_PORT, MOCK_HOST), 'listening');
      return true;
    } catch (error) {
      if (error.code === 'EADDRINUSE') return false;
      const advice = `On macOS, run: sudo ifconfig lo0 alias ${MOCK_HOST}`;
      throw new Error(`Cannot listen on ${MOCK_ORIGIN}. ${advice}`, { cause: error });
    }
  }

  async routeRequest(request, response) {
    const { url: path, headers } = request;
    this.requests.push({ path, headers });
    const [, service, scenario] = path.split('/');
    if (service === 'model') return this.llmProvider.server.emit('request', request, response);
    if (service === 'mcp') return this.mcpServer.httpServer.emit('request', request, response);
    if (service === 'team') return this.remoteServer.httpServer.emit('request', request, response);

    const body = await readText(request);
    const sendJson = (value) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    switch (service) {
      case 'effects':
      case 'barrier': {
        this.effects.push(body);
        if (service === 'barrier') await this.blockWhileRecording();
        const count = this.effects.filter((effect) => effect === body).length;
        return sendJson({ count, isRecording: this.isRecording });
      }
      case 'files':
        this.effects.push(`${scenario} download`);
        return response.writeHead(200, { 'content-type': 'text/plain' }).end('Invoice 7');
      case 'token': {
        // The access token repeats the client's credentials, so that a test can check them.
        const credentials = atob(headers.authorization.replace('Basic ', ''));
        return sendJson({ access_token: credentials, token_type: 'Bearer', expires_in: 3600 });
      }
      case 'webhooks':
        this.deliveries.push({ path, headers, body });
        return response.writeHead(this.getWebhookStatus(scenario), { 'retry-after': 3600 }).end();
      default:
        return response.writeHead(404).end();
    }
  }

  /** During the recording, a receiver accepts its first delivery and no other. */
  getWebhookStatus(scenario) {
    if (!this.isRecording || this.getDeliveries(scenario).length === 1) return 200;
    return scenario === 'webhook-gone' ? 410 : 503;
  }

  blockWhileRecording() {
    return this.isRecording ? new Promise(() => {}) : undefined;
  }

  async runTool(name, { id }) {
    this.effects.push(`${id} tool ${name}`);
    if (name === 'charge') await this.blockWhileRecording();
    return `${name} result`;
  }

  /**
   * Calls the tools that the directives of the last user message select, then returns a summary
   * of the prompt. That summary shows whether the recorded responses and results were read back.
   */
  async generateReply({ userTexts, toolResults, tools, body: { messages } }) {
    const [id, directive] = userTexts.at(-1).split(/\s/);
    const responseCount = messages.filter((message) => message.tool_calls).length;
    this.effects.push(`${id} model ${responseCount + 1}`);
    const buildCall = (namePart, input = { id }) => ({
      name: tools.find(({ name }) => name.includes(namePart)).name,
      input,
    });

    if (directive === 'answer') return `Answer to ${userTexts.length} message(s)`;
    if (responseCount === 0) {
      const calls = [buildCall('lookup'), buildCall('worker', { input: `${id}/first` })];
      return { calls, reasoning: 'Plan' };
    }
    if (directive === 'loop') {
      if (responseCount > 1) await this.blockWhileRecording();
      return { calls: [buildCall('lookup')] };
    }
    if (responseCount === 1) {
      if (directive === 'charge' || directive === 'refund')
        return { calls: [buildCall(directive)] };
      if (directive === 'question')
        return { calls: [buildCall('askCaller', { question: 'Why?' })] };
      if (directive === 'block' || directive === 'ask')
        return { calls: [buildCall('worker', { input: `${id}/last ${directive}` })] };
    }

    const callIds = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.id));
    const resultIds = messages.flatMap((message) => message.tool_call_id ?? []);
    if (callIds.join() !== resultIds.join())
      return {
        status: 400,
        message: `Tool calls [${callIds}] do not match results [${resultIds}]`,
      };
    const reasoning = messages.flatMap((message) => message.reasoning_content ?? []);
    const fileContent = userTexts.at(-1).match(/Invoice \d+/) ?? [];
    const summary = [...fileContent, ...reasoning, ...toolResults].join(' | ');
    return { text: directive === 'stream' ? this.streamUntilBlocked(summary) : summary };
  }

  async *streamUntilBlocked(text) {
    yield text.slice(0, 4);
    await this.blockWhileRecording();
    yield text.slice(4);
  }

  startRemoteServer() {
    const supportedInterfaces = [
      { url: REMOTE_URL, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
    ];
    const remote = new RemoteAgentServer({ card: { supportedInterfaces } });
    remote.card = remote.buildCard();
    const card = AgentCard.fromJSON(remote.card);
    remote.handler = new DefaultRequestHandler(card, this.remoteTaskStore, remote);
    remote.middleware = async ({ body, headers }, response, next) => {
      const message = body?.params?.message;
      if (!message) return next();
      const { scenario } = message.metadata;
      this.effects.push(`${scenario} send`);
      this.remoteMessages.push({ scenario, message, headers });
      if (scenario === 'remote-unavailable') return response.status(429).end();
      if (scenario.startsWith('remote-sending')) await this.blockWhileRecording();
      next();
    };
    return remote.start();
  }
}

/** The remote agent's `TaskStore`. Its content is part of a fixture, as the remote outlives an upgrade. */
class RemoteTaskStore {
  /** By task id, the last snapshot that was saved in input-required. */
  questions = {};

  /** @param snapshots By task id, the results of successive reads. The last one is repeated. */
  constructor(snapshots) {
    this.snapshots = structuredClone(snapshots);
  }

  async load(taskId) {
    const snapshots = this.snapshots[taskId];
    return snapshots && Task.fromJSON(snapshots.length > 1 ? snapshots.shift() : snapshots[0]);
  }

  async save(task) {
    const snapshot = Task.toJSON(task);
    this.snapshots[task.id] = [snapshot];
    if (task.status.state === TaskState.TASK_STATE_INPUT_REQUIRED)
      this.questions[task.id] = snapshot;
  }

  /** The first read of an answered task returns its question again, as a lagging replica would. */
  exportTasks() {
    const entries = Object.entries(this.snapshots).map(([taskId, [latest]]) => [
      taskId,
      [...new Set([this.questions[taskId] ?? latest, latest])],
    ]);
    return Object.fromEntries(entries);
  }
}
