import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { sleep } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster();

describe('turn.postpone', () => {
  test('queues a task for 30 days without using an attempt', async () => {
    const agent = await baton.registerInlineAgent((turn) => turn.postpone(30 * 86_400_000));
    const { id } = await agent.submitMessage();

    const row = await waitUntil(async () => {
      const statement = `SELECT attempts, round(extract(epoch FROM queued_at - now()) / 86400)::integer AS days
        FROM tasks WHERE id = $1 AND epoch > 1`;
      return (await baton.runSql(statement, [id]))[0];
    });

    expect(row).toEqual({ attempts: 0, days: 30 });
  });

  test('fails the task for a delay that is not a number', async () => {
    const agent = await baton.registerInlineAgent((turn) => turn.postpone(NaN));

    expect(getStatusText(await agent.sendMessage())).toContain('delayMs (NaN) must be a number');
  });
});

describe("a call's timeoutMs", () => {
  let parent;
  beforeAll(async () => {
    const child = await baton.registerInlineAgent(() => sleep(100, 'done'));
    parent = await baton.registerInlineAgent(
      async (turn) => {
        const [{ agent }] = await turn.callees();
        return (await turn.call(agent, 'start', { timeoutMs: Number(turn.input.text) })).text;
      },
      { agents: [child.slug] },
    );
  });

  test('does not cancel the child when it is 30 days', async () => {
    expect(getArtifactTexts(await parent.sendMessage(String(30 * 86_400_000)))).toEqual(['done']);
  });

  test('is rejected when it is not a number', async () => {
    expect(getStatusText(await parent.sendMessage('soon'))).toContain(
      'timeoutMs: must be 0 or more',
    );
  });
});
