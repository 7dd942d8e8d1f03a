import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { RemoteAgentServer } from '../../support/remote-agent-server.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import {
  getSendRequests,
  interceptCalls,
  suppressSdkLogs,
  waitForRpcCall,
} from './remote-helpers.js';

const baton = useTestCluster({ BATON_LEASE_MS: '1500' });
suppressSdkLogs();

describe('recovery after a node crash', () => {
  const streamingRemote = new RemoteAgentServer();
  const polledRemote = new RemoteAgentServer({ version: '0.3', streaming: false });
  const unresponsiveRemote = new RemoteAgentServer();
  const remotes = [streamingRemote, polledRemote, unresponsiveRemote];
  /** `{ agent, taskId }` by remote agent server. */
  const submissions = new Map();

  function waitUntilSettled(remote) {
    const { agent, taskId } = submissions.get(remote);
    return agent.waitUntilSettled(taskId);
  }

  beforeAll(async () => {
    interceptCalls(unresponsiveRemote, () => {});
    for (const remote of remotes) {
      const agent = await baton.registerRemoteAgent({ url: (await remote.start()).url });
      submissions.set(remote, { agent, taskId: (await agent.submitMessage('slow')).id });
    }
    for (const remote of [streamingRemote, polledRemote]) {
      const { agent, taskId } = submissions.get(remote);
      await waitUntil(async () => getArtifactTexts(await agent.getTask(taskId))[0] === 'one two ');
    }
    await waitUntil(() => getSendRequests(unresponsiveRemote).length === 1);

    await baton.apiNode.kill();
    polledRemote.releaseBarrier('slow');
    await baton.startNode();
  });
  afterAll(() => remotes.forEach((remote) => remote.stop()));

  test('resubscribes to a running remote task', async () => {
    await waitForRpcCall(streamingRemote, 'SubscribeToTask');
    streamingRemote.releaseBarrier('slow');
    expect(getArtifactTexts(await waitUntilSettled(streamingRemote))).toEqual(['one two three']);
    expect(streamingRemote.executions).toHaveLength(1);
  });

  test('polls a remote task that completed while the node was down', async () => {
    expect(getArtifactTexts(await waitUntilSettled(polledRemote))).toEqual(['one two three']);
    expect(polledRemote.executions).toHaveLength(1);
  });

  test('does not resend a message that was in flight', async () => {
    expect(getStatusText(await waitUntilSettled(unresponsiveRemote))).toContain('outcome unknown');
    expect(getSendRequests(unresponsiveRemote)).toHaveLength(1);
  });
});
