import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { waitUntil } from './wait-until.js';

/**
 * Serves `recordCheckpoint` and `waitAtBarrier` of `agent-helpers.js`, so that a test can
 * synchronize with an agent in another process without sleeping. A barrier is also a checkpoint of
 * the same name.
 */
export class CheckpointServer {
  hitCounts = new Map();
  barriers = new Map();
  server = createServer(async (request, response) => {
    const name = await text(request).catch(() => '');
    const hitCount = this.getHitCount(name) + 1;
    this.hitCounts.set(name, hitCount);
    if (request.url === '/barrier') await this.getBarrier(name).promise;
    response.end(String(hitCount));
  });

  /** @returns The value for TEST_CHECKPOINT_URL. */
  async start() {
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${this.server.address().port}`;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** Returns the number of times that agents have reached the checkpoint `name`. */
  getHitCount(name) {
    return this.hitCounts.get(name) ?? 0;
  }

  /** Resolves once agents have reached the checkpoint `name` at least `hitCount` times. */
  waitForCheckpoint(name, hitCount = 1) {
    return waitUntil(() => this.getHitCount(name) >= hitCount);
  }

  /** Unblocks the agents that wait at the barrier `name`. Later arrivals do not block. */
  releaseBarrier(name) {
    this.getBarrier(name).resolve();
  }

  getBarrier(name) {
    return this.barriers.getOrInsertComputed(name, () => Promise.withResolvers());
  }
}
