import { setTimeout as sleep } from 'node:timers/promises';
import { TERMINATE_CONNECTIONS_SQL } from '../support/postgres-server.js';

export const LEASE_MS = 1500;

function pickRunningNode({ cluster, random }, ...roles) {
  return random.pickElement(
    cluster.nodes.filter((node) => node.isRunning && roles.includes(node.env.BATON_ROLE)),
  );
}

/** Stops a random node that has one of `roles` with `signal`, then starts one with the same role. */
async function replaceNode(context, roles, signal) {
  const node = pickRunningNode(context, ...roles);
  await node.stop(signal);
  await context.cluster.startNode({ BATON_ROLE: node.env.BATON_ROLE });
}

/**
 * Fault injectors by name. Each takes `{ cluster, postgres, random }`, and resolves once any process
 * that it stopped is running again.
 */
export const FAULT_INJECTORS = {
  'SIGKILL of a worker': (context) => replaceNode(context, ['worker', 'all'], 'SIGKILL'),

  'SIGKILL of an API node': (context) => replaceNode(context, ['api'], 'SIGKILL'),

  'SIGTERM of any node': (context) => replaceNode(context, ['api', 'worker', 'all'], 'SIGTERM'),

  async 'SIGSTOP of a worker until its leases expire'(context) {
    const { child } = pickRunningNode(context, 'worker', 'all');
    child.kill('SIGSTOP');
    await sleep(2 * LEASE_MS);
    child.kill('SIGCONT');
  },

  async 'PostgreSQL crash'({ postgres, random }) {
    await postgres.crash();
    await sleep(random.pickElement([0, LEASE_MS / 2, 1.5 * LEASE_MS]));
    await postgres.start();
  },

  'termination of database connections': ({ cluster }) => cluster.runSql(TERMINATE_CONNECTIONS_SQL),

  'loss of queued jobs': ({ cluster }) =>
    cluster.redis?.flushAll() ?? cluster.runSql('DELETE FROM bullmq.job').catch(() => {}),
};
