import { sendEcho, submitEcho, warmUpServers } from '../clients.js';
import { assertNoFailedTasks, waitForBatonTasks, waitForPeerTasks } from '../database.js';
import { compareThroughput } from '../measure.js';

export async function benchmarkQueuedSends({ baton, peer }) {
  await compareThroughput('Non-blocking sends, to completion', {
    subject: baton,
    reference: peer,
    sendRequest: submitEcho,
    drain: (server) => (server === baton ? waitForBatonTasks(baton) : waitForPeerTasks(peer)),
    minRatio: 1,
  });
  await assertNoFailedTasks(baton);
}

export async function benchmarkSplitRoles({ serverManager, peer }) {
  const redis = await serverManager.startRedis();
  const apiNode = await serverManager.startBaton({ BATON_ROLE: 'api', REDIS_URL: redis.url });
  const workerNode = await serverManager.startBaton({ ...apiNode.env, BATON_ROLE: 'worker' });
  await warmUpServers(apiNode);
  await compareThroughput('Blocking sends through api, Redis and worker', {
    subject: apiNode,
    reference: peer,
    sendRequest: sendEcho,
    minRatio: 2,
  });
  await Promise.all([apiNode.stop(), workerNode.stop()]);
  await redis.stop();
}
