import { randomBytes, randomUUID } from 'node:crypto';
import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { A2aClient } from './a2a-client.js';
import * as agentHelpers from './agent-helpers.js';
import { CheckpointServer } from './checkpoint-server.js';
import { RedisServer } from './redis-server.js';
import { ServerProcess } from './server-process.js';

export const ADMIN_KEY = 'admin-key-for-tests';
export const MODEL_API_KEY = 'sk-model-key-for-tests';
export const QUEUE_BACKENDS = ['postgres', 'redis'];

const EXAMPLES_DIRECTORY = join(import.meta.dirname, '../../examples');

const AGENT_MODULE_IMPORTS = `import { defineAgent, RetryableError } from 'baton';
import { ${Object.keys(agentHelpers)} } from '${new URL('agent-helpers.js', import.meta.url)}';`;

/**
 * An isolated Baton deployment: a database, an agents directory, and the nodes that share them.
 *
 * Each `register…Agent` method returns an `A2aClient` that authenticates with `ADMIN_KEY`. Its
 * `definition` parameter holds further fields of the agent's definition; `slug` defaults to a
 * random one.
 */
export class TestCluster {
  /** Every node that was started, including those that have exited. */
  nodes = [];
  checkpoints = new CheckpointServer();

  /**
   * Creates the database and the agents directory (a copy of `examples/`). Starts no node.
   * @param env Environment variables for every node.
   * @param queueBackend One of `QUEUE_BACKENDS`; `redis` starts a dedicated Redis server.
   * @param postgresUrl The PostgreSQL server in which to create the database.
   */
  async initialize(
    env = {},
    queueBackend = 'postgres',
    postgresUrl = process.env.TEST_DATABASE_URL,
  ) {
    const databaseName = `test_${randomBytes(8).toString('hex')}`;
    await queryDatabase(postgresUrl, `CREATE DATABASE ${databaseName}`);
    this.agentsDirectory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'agents-'));
    await cp(EXAMPLES_DIRECTORY, this.agentsDirectory, { recursive: true });
    if (queueBackend === 'redis') this.redis = await new RedisServer().start();
    this.env = {
      DATABASE_URL: postgresUrl.replace('/postgres?', `/${databaseName}?`),
      REDIS_URL: this.redis?.url,
      BATON_ADMIN_KEY: ADMIN_KEY,
      BATON_SECRET_KEY: randomBytes(32).toString('hex'),
      BATON_AGENTS_DIR: this.agentsDirectory,
      TEST_CHECKPOINT_URL: await this.checkpoints.start(),
      ...env,
    };
    return this;
  }

  /**
   * Starts a node and waits until it is ready.
   * @param env Overrides the cluster's environment variables for this node.
   * @param options As for `ServerProcess.spawn`.
   * @returns Its `ServerProcess`.
   */
  async startNode(env = {}, options) {
    const node = await ServerProcess.spawn({ ...this.env, ...env }, options);
    this.nodes.push(node);
    return node.waitUntilReady();
  }

  /** Kills every node and stops the auxiliary servers. Idempotent. */
  async destroy() {
    await Promise.all(this.nodes.map((node) => node.kill()));
    await this.redis?.stop();
    this.checkpoints.stop();
  }

  /** The running nodes that serve the API, in start order. */
  get apiNodes() {
    return this.nodes.filter((node) => node.isRunning && node.env.BATON_ROLE !== 'worker');
  }

  /** The first running node that serves the API. */
  get apiNode() {
    return this.apiNodes[0];
  }

  get url() {
    return this.apiNode.url;
  }

  /** Runs a statement in the cluster's database on a new connection. @returns Its rows. */
  runSql(statement, values) {
    return queryDatabase(this.env.DATABASE_URL, statement, values);
  }

  /**
   * Sends a request to `/admin/v1/<path>`.
   * @param key The API key, or null for an anonymous request.
   * @returns `{ status, headers, body }`, whatever the status.
   */
  async callAdminApi(method, path, body, key = ADMIN_KEY) {
    const response = await fetch(`${this.url}/admin/v1/${path}`, {
      method,
      headers: key ? { 'X-API-Key': key } : {},
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }

  /** Creates or replaces an admin API resource. @returns It. @throws If the request is rejected. */
  async putResource(path, body) {
    const response = await this.callAdminApi('PUT', path, body);
    if (response.status >= 300) throw new Error(response.body.detail);
    return response.body;
  }

  /** Creates an API client, by default with access to every agent. @returns It, with its `key`. */
  async createClient(fields = {}) {
    const client = { name: 'app', agents: ['*'], ...fields };
    return (await this.callAdminApi('POST', 'clients', client)).body;
  }

  /** Lists up to 200 children of the task `parentId`, oldest first. */
  async listChildTasks(parentId) {
    const { body } = await this.callAdminApi('GET', `tasks?parentId=${parentId}&limit=200`);
    return body.items.reverse();
  }

  /**
   * Adds a model that follows `script` to a `MockLlmProvider`, and registers it in Baton.
   * @returns `{ slug, requests }`, where `requests` accumulates what the model receives.
   */
  async registerModel(llmProvider, script, { api = 'openai-chat', ...settings } = {}) {
    const { slug, baseUrl, requests } = llmProvider.addModel(script);
    const model = { api, baseUrl, apiKey: MODEL_API_KEY, model: 'm', ...settings };
    await this.putResource(`models/${slug}`, model);
    return { slug, requests };
  }

  /** Registers an agent of any kind from its complete definition. */
  async registerAgent(definition, slug = `agent-${randomUUID()}`) {
    await this.putResource(`agents/${slug}`, definition);
    return new A2aClient(this, slug, ADMIN_KEY);
  }

  /** @param module A path relative to `agentsDirectory`. */
  registerModuleAgent(module, { agents, ...definition } = {}, slug) {
    return this.registerAgent({ kind: 'module', config: { module, agents }, ...definition }, slug);
  }

  registerRemoteAgent(config, definition, slug) {
    return this.registerAgent({ kind: 'remote', config, ...definition }, slug);
  }

  registerLlmAgent(config, definition, slug) {
    return this.registerAgent({ kind: 'llm', config, ...definition }, slug);
  }

  /** @param output The IDs of the output steps. Defaults to the last step. */
  registerWorkflowAgent(steps, output = [steps.at(-1).id], definition, slug) {
    return this.registerAgent({ kind: 'workflow', config: { steps, output }, ...definition }, slug);
  }

  /**
   * Registers a module agent whose `run` function is the given one.
   * @param run Serialized as source text, so it cannot close over the test's variables. It may use
   * `RetryableError` and the exports of `agent-helpers.js`, under their exported names.
   */
  async registerInlineAgent(run, definition, slug) {
    const fileName = await this.writeAgentModule(`defineAgent({ run: ${run} })`);
    return this.registerModuleAgent(fileName, definition, slug);
  }

  /**
   * Registers an `AgentExecutor` of the official SDK. `execute` and `cancelTask` are serialized as
   * in `registerInlineAgent`.
   */
  async registerExecutorAgent(execute, definition, cancelTask = () => {}) {
    const source = `{ execute: ${execute}, cancelTask: ${cancelTask} }`;
    return this.registerModuleAgent(await this.writeAgentModule(source), definition);
  }

  /**
   * Writes a module to `agentsDirectory`.
   * @param defaultExport The source text of an expression.
   * @returns The file name.
   */
  async writeAgentModule(defaultExport) {
    const fileName = `${randomUUID()}.mjs`;
    const source = `${AGENT_MODULE_IMPORTS}\nexport default ${defaultExport};`;
    await writeFile(join(this.agentsDirectory, fileName), source);
    return fileName;
  }
}

/** Returns a single-node cluster that runs for the duration of the enclosing file or `describe`. */
export function useTestCluster(env, queueBackend) {
  const cluster = new TestCluster();
  beforeAll(async () => (await cluster.initialize(env, queueBackend)).startNode());
  afterAll(() => cluster.destroy());
  return cluster;
}

/**
 * Returns `createCluster`, which takes the parameters of `TestCluster.initialize` and resolves to a
 * cluster without nodes. Each cluster is destroyed after the test that created it.
 */
export function useTestClusterFactory() {
  const clusters = [];
  afterEach(() => Promise.all(clusters.splice(0).map((cluster) => cluster.destroy())));
  return (...args) => {
    const cluster = new TestCluster();
    clusters.push(cluster);
    return cluster.initialize(...args);
  };
}

async function queryDatabase(databaseUrl, statement, values) {
  const client = new pg.Client(databaseUrl).on('error', () => {});
  await client.connect();
  try {
    return (await client.query(statement, values)).rows;
  } finally {
    await client.end();
  }
}
