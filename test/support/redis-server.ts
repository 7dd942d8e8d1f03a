import { Redis } from 'ioredis';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tryFindRedisServer } from './executables.js';
import { findFreePort } from './ports.js';
import { waitUntil } from './wait-until.js';

/** A Redis server process without persistence. It keeps its port across restarts. */
export class RedisServer {
  async start() {
    this.port ??= await findFreePort();
    this.url = `redis://127.0.0.1:${this.port}`;
    const args = ['--bind', '127.0.0.1', '--port', String(this.port), '--save', ''];
    this.child = spawn(tryFindRedisServer() ?? 'redis-server', args);
    let output = '';
    this.child.stdout.on('data', (text) => (output += text));
    await once(this.child, 'spawn');
    await waitUntil(() => output.includes('Ready to accept connections'));
    return this;
  }

  async flushAll() {
    const client = new Redis(this.url);
    await client.flushall();
    client.disconnect();
  }

  async stop() {
    if (this.child.kill('SIGKILL')) await once(this.child, 'close');
  }
}
