import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster();

const throwInTimer = (turn) =>
  new Promise(() => {
    setTimeout(() => {
      throw new Error(`Cannot parse ${turn.input.text}`);
    });
  });

const rejectInTimer = (turn) =>
  turn.step(
    'wait',
    () =>
      new Promise(() =>
        setTimeout(() => Promise.reject(new Error(`Cannot parse ${turn.input.text}`))),
      ),
  );

const failStepInTimer = (turn) =>
  new Promise((resolve) => {
    const failStep = () => Promise.reject(new Error(`Cannot parse ${turn.input.text}`));
    setTimeout(async () => resolve(await turn.step('poll', failStep)));
  });

describe.each([
  ['a throw', 'Uncaught exception', throwInTimer],
  ['a rejection', 'Unhandled rejection', rejectInTimer],
  ['a failed step', 'Unhandled rejection', failStepInTimer],
])("%s in an agent's timer", (title, logMessage, run) => {
  let task;
  let otherTask;

  beforeAll(async () => {
    const otherAgent = await baton.registerInlineAgent((turn) =>
      waitAtBarrier(turn.input.text).then(String),
    );
    const otherSend = otherAgent.sendMessage(title);
    await baton.checkpoints.waitForCheckpoint(title);
    task = await (await baton.registerInlineAgent(run)).sendMessage('confidential');
    baton.checkpoints.releaseBarrier(title);
    otherTask = await otherSend;
  });

  test('fails the task that it came from', () => {
    expect(getState(task)).toBe('FAILED');
  });

  test("does not show its message to the caller, because it may be about another caller's task", () => {
    expect(getStatusText(task)).toBe(
      'The agent threw an uncaught error in a timer, a callback or a promise.',
    );
  });

  test('leaves a concurrent task alone', () => {
    expect(getState(otherTask)).toBe('COMPLETED');
  });

  test('is logged without its message', async () => {
    await waitUntil(() => baton.apiNode.output.includes(logMessage));

    expect(baton.apiNode.output).not.toContain('confidential');
  });
});

test('a failed step that the agent awaits much later does not fail its task', async () => {
  const agent = await baton.registerInlineAgent(async (turn) => {
    const failingStep = turn.step('optional', () => Promise.reject(new Error('Unavailable')));
    await sleep(1300);
    return failingStep.catch(() => 'recovered');
  });

  expect(getArtifactTexts(await agent.sendMessage())).toEqual(['recovered']);
});

test('an api node exits on an uncaught exception', async () => {
  const preload = "process.on('SIGUSR2',()=>{throw new Error('bug')})";
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(preload)}`;
  const node = await baton.startNode({ BATON_ROLE: 'api', NODE_OPTIONS });

  expect(await node.stop('SIGUSR2')).toBe(1);
});
