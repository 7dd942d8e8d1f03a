/**
 * Preloaded into a node with `--import`, this module reports each period in which the node's event
 * loop was blocked, or a statement was slow or failed. An overloaded machine stalls nodes without an
 * injected fault, and their leases then expire rightly.
 */
import pg from 'pg';

/**
 * A lease expires only if its renewal is late by two ticks (1000 ms). That cannot happen while the
 * timer, the statement that skips locked rows and the one that waits are each within this limit.
 */
const STALL_THRESHOLD_MS = 200;
const SAMPLE_INTERVAL_MS = 50;

function reportIfStalled(startedAt, hasFailed = false) {
  const endedAt = Date.now();
  if (hasFailed || endedAt - startedAt > STALL_THRESHOLD_MS)
    process.stderr.write(`stalled from ${startedAt} to ${endedAt}\n`);
}

let sampledAt = Date.now();
setInterval(() => {
  reportIfStalled(sampledAt);
  sampledAt = Date.now();
}, SAMPLE_INTERVAL_MS).unref();

const originalQuery = pg.Pool.prototype.query;
pg.Pool.prototype.query = function (statement, ...args) {
  const startedAt = Date.now();
  const result = originalQuery.call(this, statement, ...args);
  if (statement.name) {
    result.then(
      () => reportIfStalled(startedAt),
      () => reportIfStalled(startedAt, true),
    );
  }
  return result;
};
