import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EmbeddedPostgres } from '../dist/src/infrastructure/embedded-postgres/embedded-postgres.js';
import { findExecutable } from '../test/support/executables.js';
import { runSql } from './database.js';
import { SHARED_AGENTS } from './shared-agents.js';

/** The server's entry point, relative to a built checkout. */
export const ENTRY_POINT_PATH = 'dist/src/main.js';

const ROOT_DIRECTORY = join(import.meta.dirname, '..');
const ADMIN_KEY = randomBytes(16).toString('hex');
const SECRET_KEY = randomBytes(32).toString('hex');
const READY_PATTERN = /is ready|Ready to accept/;
/** A server listens for HTTP on its port and for gRPC on the next one. */
const PORTS_PER_SERVER = 2;

/**
 * Runs one PostgreSQL with default durability settings, and the server processes that use it.
 * The methods that start a process resolve to `{ url, port, pid, env, stop }` once it is ready.
 */
export class ServerManager {
  stopCallbacks = [];
  nextPort = 19_102;

  async startPostgres() {
    this.dataDirectory = await mkdtemp(join(tmpdir(), 'baton-bench-'));
    // Under root, PostgreSQL runs as another user, which must be able to traverse the directory.
    await chmod(this.dataDirectory, 0o711);
    this.postgres = await EmbeddedPostgres.open(this.dataDirectory);
  }

  async stopAll() {
    await Promise.all(this.stopCallbacks.map((stop) => stop()));
    await this.postgres?.close();
    await rm(this.dataDirectory, { recursive: true, force: true });
  }

  /** @returns The new database's connection URL. */
  async createDatabase() {
    const name = `bench_${randomBytes(4).toString('hex')}`;
    await runSql(this.postgres.url, `CREATE DATABASE ${name}`);
    return this.postgres.url.replace('/postgres?', `/${name}?`);
  }

  async startPeer({ inMemory } = {}) {
    const args = [join(import.meta.dirname, 'peer-server.js')];
    if (inMemory) return this.spawnServer(args);
    const env = { DATABASE_URL: await this.createDatabase() };
    const migrationCli = join(ROOT_DIRECTORY, 'node_modules/.bin/a2a-db');
    execFileSync(process.execPath, [migrationCli, 'upgrade'], { env });
    return this.spawnServer(args, { env });
  }

  /**
   * Starts a Baton node with `SHARED_AGENTS` registered.
   * @param env Overrides the default settings. Without `DATABASE_URL`, it gets a new database.
   * @param options.entryPoint The server to run. Defaults to this checkout's.
   * @returns Unless its role is `worker`, also `apiKey` (of a non-admin client) and `callAdminApi`.
   */
  async startBaton(env = {}, { entryPoint = join(ROOT_DIRECTORY, ENTRY_POINT_PATH) } = {}) {
    const nodeFlags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];
    const node = await this.spawnServer([...nodeFlags, entryPoint, 'serve'], {
      env: {
        DATABASE_URL: env.DATABASE_URL ?? (await this.createDatabase()),
        BATON_ADMIN_KEY: ADMIN_KEY,
        BATON_SECRET_KEY: SECRET_KEY,
        BATON_AGENTS_DIR: ROOT_DIRECTORY,
        BATON_WEBHOOK_ALLOW: '127.0.0.1',
        ...env,
      },
    });
    if (env.BATON_ROLE === 'worker') return node;

    async function callAdminApi(method, path, body) {
      const options = { method, headers: { 'X-API-Key': ADMIN_KEY }, body: JSON.stringify(body) };
      const response = await fetch(`${node.url}/admin/v1/${path}`, options);
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    }

    for (const [slug, module] of Object.entries(SHARED_AGENTS))
      await callAdminApi('PUT', `agents/${slug}`, { kind: 'module', config: { module } });
    const client = await callAdminApi('POST', 'clients', { name: 'bench', agents: ['*'] });
    return { ...node, apiKey: client.key, callAdminApi };
  }

  startLlmProvider() {
    return this.spawnServer([join(import.meta.dirname, 'llm-provider-server.js')]);
  }

  async startRedis() {
    const args = ['--bind', '127.0.0.1', '--port', String(this.nextPort), '--save', ''];
    const redis = await this.spawnServer(args, { executable: findExecutable('redis-server') });
    return { ...redis, url: redis.url.replace('http', 'redis') };
  }

  async spawnServer(args, { env = {}, executable = process.execPath } = {}) {
    const port = this.nextPort;
    this.nextPort += PORTS_PER_SERVER;
    const child = spawn(executable, args, {
      cwd: this.dataDirectory,
      env: { ...env, PORT: String(port) },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const closed = once(child, 'close');
    function stop() {
      child.kill();
      return closed;
    }
    this.stopCallbacks.push(stop);

    const ready = Promise.withResolvers();
    const checkReady = (output) => READY_PATTERN.test(output) && ready.resolve();
    child.stdout.on('data', checkReady);
    closed.then(() => ready.reject(new Error(`${args.join(' ')} exited before it was ready`)));
    await ready.promise;
    child.stdout.off('data', checkReady);
    return { url: `http://127.0.0.1:${port}`, port, pid: child.pid, env, stop };
  }
}
