import { resolve } from 'node:path';
import { sendEcho, submitEcho, warmUpServers } from '../clients.js';
import { assertNoFailedTasks, waitForBatonTasks } from '../database.js';
import { compareThroughput } from '../measure.js';
import { ENTRY_POINT_PATH } from '../server-manager.js';

const { BENCH_BASELINE } = process.env;

/** The server of the checkout that `BENCH_BASELINE` names, or undefined if it is not set. */
export const BASELINE_ENTRY_POINT = BENCH_BASELINE
  ? resolve(BENCH_BASELINE, ENTRY_POINT_PATH)
  : undefined;

/** More than the default, because two versions of Baton are expected to differ only slightly. */
const ROUNDS = 7;

/**
 * Compares this checkout with another built checkout. A ratio above 1 means that this one is
 * faster. Both nodes start with an empty database and run this checkout's echo agent.
 */
export async function benchmarkAgainstBaseline({ serverManager }) {
  const current = await serverManager.startBaton();
  const baseline = await serverManager.startBaton({}, { entryPoint: BASELINE_ENTRY_POINT });
  await warmUpServers(current, baseline);

  const workloads = {
    'blocking sends, 1 connection': { sendRequest: sendEcho, connections: 1 },
    'blocking sends, 32 connections': { sendRequest: sendEcho, connections: 32 },
    'queued sends, to completion': { sendRequest: submitEcho, drain: waitForBatonTasks },
  };
  for (const [name, workload] of Object.entries(workloads))
    await compareThroughput(`Against the baseline: ${name}`, {
      subject: current,
      reference: baseline,
      rounds: ROUNDS,
      ...workload,
    });

  for (const node of [current, baseline]) {
    await assertNoFailedTasks(node);
    await node.stop();
  }
}
