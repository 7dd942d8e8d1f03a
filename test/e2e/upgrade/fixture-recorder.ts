import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { format } from 'prettier';
import { A2aClient, getState } from '../../support/a2a-client.js';
import { TestCluster } from '../../support/test-cluster.js';
import { REFERENCE_MCP_SERVER_PATH } from '../../support/mcp-servers.js';
import { waitUntil } from '../../support/wait-until.js';
import { CONFIGURATION, PIPELINE_REPLACEMENT } from './configuration.js';
import { buildEnvironment, FIXTURES_DIRECTORY, ISSUER_PLACEHOLDER } from './fixture.js';
import { MockServices } from './mock-services.js';
import { buildSendParams, SCENARIOS } from './scenarios.js';
import { beginSignIn, completeSignIn, getCookies, startIdentityProvider } from './sign-in.js';

/** The tasks have reached their barriers once no event or effect was added for this long. */
const IDLE_MS = 3000;

/** Fields whose value depends on when they are read, and not only on the stored data. */
const VOLATILE_FIELDS = ['lastUsedAt', 'spent'];

/** The fields of a timeline that do not repeat the task's or its children's own response. */
const TIMELINE_FIELDS = ['clientName', 'revision', 'transitions', 'handovers', 'steps'];

/** Runs `SCENARIOS` on a release, kills it with SIGKILL, and writes the fixture's files. */
export class FixtureRecorder {
  cluster = new TestCluster();
  mocks = new MockServices({ isRecording: true });
  manifest = { apiKeys: {}, tasks: {} };

  constructor(checkoutDirectory, fixtureName) {
    this.checkoutDirectory = checkoutDirectory;
    this.outputDirectory = join(FIXTURES_DIRECTORY, fixtureName);
  }

  async recordFixture() {
    this.identityProvider = await startIdentityProvider();
    try {
      await this.mocks.start();
      await this.createCluster();
      await this.recordTasks();
      await this.recordMockState();
      const responses = await this.readResponses();
      await this.cluster.apiNode.kill();
      const commit = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: this.checkoutDirectory });
      const origin = { commit: String(commit).trim(), recordedAt: new Date().toISOString() };
      await this.writeManifest({ ...origin, ...this.manifest });
      await this.writeText('responses.jsonl', responses);
      await this.writeText('database.sql', this.dumpDatabase());
    } finally {
      await this.cluster.destroy();
      this.mocks.stop();
      this.identityProvider.stop();
    }
  }

  async createCluster() {
    const mcpFile = join(process.env.TEST_DIRECTORY, 'mcp.json');
    const library = { command: process.execPath, args: [REFERENCE_MCP_SERVER_PATH] };
    await writeFile(mcpFile, JSON.stringify({ mcpServers: { library } }));
    await this.cluster.initialize({
      ...buildEnvironment(this.identityProvider),
      BATON_AGENTS_DIR: join(this.outputDirectory, 'agents'),
      BATON_MCP_FILE: mcpFile,
      BATON_LEASE_MS: '6000',
    });
  }

  async recordTasks() {
    const { cluster, mocks } = this;
    const getScenario = (name) => SCENARIOS.find((scenario) => scenario.name === name);
    const [crashedTwice, queued] = ['crashed-twice', 'queued'].map(getScenario);

    await this.startNode('all');
    for (const [path, body] of CONFIGURATION) await cluster.putResource(path, body);
    await this.recordCredentials();
    await this.startScenario(crashedTwice);
    await waitUntil(() => mocks.getEffects(crashedTwice.name).includes('barrier'));
    await this.cluster.apiNode.kill();

    await this.startNode('all');
    await waitUntil(() => mocks.getEffects(crashedTwice.name).join() === 'barrier,barrier,work');
    await this.callAdmin('POST', 'agents/reenabled/disable');
    for (const scenario of SCENARIOS) {
      if (scenario !== crashedTwice && scenario !== queued) await this.startScenario(scenario);
    }
    await this.waitUntilIdle();
    // From here on, a rejected call that is not replayed from the journal creates a child task.
    await this.callAdmin('POST', 'agents/reenabled/enable');
    await cluster.putResource('agents/pipeline', PIPELINE_REPLACEMENT);
    await this.cluster.apiNode.kill();

    // A node with the role `api` runs no task and delivers no webhook.
    await this.startNode('api');
    await this.startScenario(queued);
    for (const { name, recordedState } of SCENARIOS) await this.waitForState(name, recordedState);
  }

  async recordCredentials() {
    const { cluster, manifest } = this;
    const createClient = async (name, details) => {
      const client = await this.callAdmin('POST', 'clients', { name, agents: ['*'], ...details });
      manifest.apiKeys[name] = client.key;
      return client;
    };
    const app = await createClient('app', { limits: { openStreams: 500 } });
    await cluster.putResource(`budgets/${app.id}`, {
      tokens: 1_000_000,
      cost: 1000,
      period: 'day',
    });
    await cluster.putResource(`budgets/${(await createClient('no-budget')).id}`, { tokens: 0 });
    await createClient('restricted', { agents: ['echo'] });
    await this.callAdmin('DELETE', `clients/${(await createClient('deleted')).id}`);

    const keysPath = `clients/${(await createClient('rotated')).id}/keys`;
    const [oldKey] = (await this.callAdmin('GET', keysPath)).items;
    const newKey = await this.callAdmin('POST', `${keysPath}/${oldKey.id}/rotate`, {});
    const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
    const expiringKey = await this.callAdmin('POST', keysPath, { expiresAt });
    Object.assign(manifest.apiKeys, { replacement: newKey.key, expired: expiringKey.key });
    await this.callAdmin('POST', 'signing-keys');
    manifest.jwks = await (await fetch(`${cluster.url}/.well-known/jwks.json`)).json();

    await createClient('operator', { role: 'operator' });
    const headers = { 'X-API-Key': manifest.apiKeys.operator };
    const response = await fetch(`${cluster.url}/admin/session`, { method: 'POST', headers });
    manifest.sessionCookies = {
      apiKey: getCookies(response)[0],
      singleSignOn: await completeSignIn(cluster.url, await beginSignIn(cluster.url)),
    };
    manifest.pendingSignIn = await beginSignIn(cluster.url);
  }

  async startScenario(scenario) {
    const { name, agent, client = 'app', recordedAnswers = [], recordedState } = scenario;
    const task = (this.manifest.tasks[name] = { agent, client });
    const agentClient = await this.getClient(name);
    const params = buildSendParams(scenario);
    task.id =
      scenario.version === '0.3'
        ? await sendLegacyMessage(agentClient, params)
        : (await agentClient.callMethod('SendMessage', params)).task.id;

    for (const text of recordedAnswers) {
      await this.waitForState(name, 'INPUT_REQUIRED');
      await agentClient.callMethod(
        'SendMessage',
        buildSendParams(scenario, { text, taskId: task.id }),
      );
    }
    if (name === 'workflow-retried') {
      await this.waitForState(name, 'FAILED');
      task.id = (await this.callAdmin('POST', `tasks/${task.id}/retry`)).id;
    }
    if (recordedState === 'CANCELED') {
      await waitUntil(() => this.mocks.getEffects(name).includes('barrier'));
      await agentClient.cancelTask(task.id);
    }
    await this.waitForState(name, recordedState);
    if (scenario.webhook) {
      const query = client === 'anonymous' ? `?taskId=${task.id}` : '';
      task.webhookKey = (await (await agentClient.fetchPath(`webhookKey${query}`)).json()).key;
    }
  }

  /** Records what the external services know at the time of the upgrade. */
  async recordMockState() {
    const { mocks, manifest } = this;
    // The remote agent finishes its running tasks while Baton is down.
    mocks.remoteServer.releaseBarrier('slow');
    await this.waitUntilIdle();
    manifest.remoteTasks = mocks.remoteTaskStore.exportTasks();
    for (const [name, task] of Object.entries(manifest.tasks)) {
      const send = mocks.remoteMessages.find(({ scenario }) => scenario === name);
      task.remoteMessageId = send?.message.messageId;
      const delivery = mocks.getDeliveries(name).at(-1);
      task.failedDelivery = delivery && { id: delivery.headers['webhook-id'], body: delivery.body };
    }
  }

  /** Reads the admin API. Resolves to one line of JSON, `{ path, body }`, for each response. */
  async readResponses() {
    const listItems = async (resource) =>
      (await this.callAdmin('GET', `${resource}?limit=200`)).items;
    const tasks = (await listItems('tasks')).reverse();
    const paths = [
      ...tasks.map(({ id }) => `tasks/${id}`),
      ...tasks.filter(({ parentId }) => !parentId).map(({ id }) => `tasks/${id}/timeline`),
      ...['agents', 'models', 'clients', 'groups', 'budgets', 'webhooks', 'audit'].map(
        (resource) => `${resource}?limit=200`,
      ),
      ...['agent', 'client', 'model'].map((dimension) => `usage?by=${dimension}`),
      'signing-keys',
      'mcp-servers/tools',
      'agents/worker/revisions',
      'agents/remote-bearer',
      ...(await listItems('clients')).map(({ id }) => `clients/${id}/keys`),
      ...(await listItems('webhooks')).map(({ id }) => `webhooks/${id}/deliveries`),
    ];

    const omitVolatileField = (key, value) => (VOLATILE_FIELDS.includes(key) ? undefined : value);
    let lines = '';
    for (const path of paths) {
      let body = await this.callAdmin('GET', path);
      if (path.endsWith('/timeline'))
        body = Object.fromEntries(TIMELINE_FIELDS.map((field) => [field, body[field]]));
      lines += `${JSON.stringify({ path, body }, omitVolatileField)}\n`;
    }
    return lines;
  }

  /** Plain SQL without psql meta-commands, comments, owners or settings of a newer PostgreSQL. */
  dumpDatabase() {
    const options = ['--no-owner', '--no-privileges', '--no-toast-compression'];
    // BullMQ's event stream only notifies live listeners. Its jobs are dumped.
    options.push('--exclude-table-data=bullmq.event');
    const dump = execFileSync(
      'pg_dump',
      [...options, '--rows-per-insert=1000', `--dbname=${this.cluster.env.DATABASE_URL}`],
      { encoding: 'utf8', env: { ...process.env, PGTZ: 'UTC' }, maxBuffer: Infinity },
    );
    const omittedLine = /^(\s*--|\s*$|\\(un)?restrict |SET transaction_timeout )/;
    const lines = dump.split('\n').filter((line) => !omittedLine.test(line));
    return `${lines.join('\n')}\n`;
  }

  startNode(role) {
    const entryPoint = join(this.checkoutDirectory, 'dist/src/main.js');
    return this.cluster.startNode({ BATON_ROLE: role }, { entryPoint });
  }

  async getClient(scenarioName) {
    const { agent, client } = this.manifest.tasks[scenarioName];
    const agentClient = new A2aClient(this.cluster, agent, this.manifest.apiKeys[client]);
    if (client !== 'token') return agentClient;
    const Authorization = `Bearer ${await this.identityProvider.signToken({})}`;
    return {
      callMethod: (method, params) => agentClient.callMethod(method, params, { Authorization }),
    };
  }

  async callAdmin(method, path, body) {
    const response = await this.cluster.callAdminApi(method, path, body);
    if (response.status >= 300)
      throw new Error(`${method} ${path} returned ${response.status}: ${response.body.detail}`);
    return response.body;
  }

  async waitForState(scenarioName, expectedState) {
    let task;
    await waitUntil(async () => {
      ({ task } = await this.callAdmin('GET', `tasks/${this.manifest.tasks[scenarioName].id}`));
      return getState(task) === expectedState;
    }).catch((error) => {
      const status = JSON.stringify(task?.status);
      throw new Error(`Expected ${scenarioName} to be ${expectedState}, got ${status}`, {
        cause: error,
      });
    });
  }

  async waitUntilIdle() {
    for (let previousCount; ; await sleep(IDLE_MS)) {
      const { items } = await this.callAdmin('GET', 'tasks?limit=200');
      const eventCount = items.reduce((sum, task) => sum + task.events, 0);
      // The sends to the unavailable remote agent never stop.
      const effects = this.mocks.effects.filter((effect) => !effect.endsWith(' send'));
      if (eventCount + effects.length === previousCount) return;
      previousCount = eventCount + effects.length;
    }
  }

  async writeManifest(manifest) {
    const json = await format(JSON.stringify(manifest), { parser: 'json', printWidth: 100 });
    await this.writeText('manifest.json', json);
  }

  writeText(filename, text) {
    const portableText = text
      .replaceAll(this.identityProvider.issuer, ISSUER_PLACEHOLDER)
      .replaceAll(`${hostname()}/`, 'recorder/');
    return writeFile(join(this.outputDirectory, filename), portableText);
  }
}

/** Sends the A2A 1.0 `params` in their A2A 0.3 form. Resolves to the task's id. */
async function sendLegacyMessage(agentClient, { message, configuration }) {
  const { authentication, ...webhook } = configuration.taskPushNotificationConfig;
  const { scheme, credentials } = authentication;
  const parts = message.parts.map((part) => ({ kind: 'text', ...part }));
  const params = {
    message: { ...message, kind: 'message', role: 'user', parts },
    configuration: {
      blocking: false,
      pushNotificationConfig: { ...webhook, authentication: { schemes: [scheme], credentials } },
    },
  };
  return (await agentClient.callMethod('message/send', params, { 'A2A-Version': '0.3' })).id;
}
