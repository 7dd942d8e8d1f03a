export const API_ROLE_ENV = { BATON_ROLE: 'api' };
export const WORKER_ROLE_ENV = { BATON_ROLE: 'worker' };
export const SHORT_LEASE_ENV = { BATON_LEASE_MS: '1500' };

/** Calls `operation(index)` `count` times concurrently. @returns The results, in index order. */
export const runConcurrently = (count, operation) =>
  Promise.all(Array.from({ length: count }, (_, index) => operation(index)));

/** Stops, with `signal`, every running node of `cluster` except the first that was started. */
export const stopAdditionalNodes = (cluster, signal) =>
  Promise.all(cluster.nodes.slice(1).map((node) => node.stop(signal)));
