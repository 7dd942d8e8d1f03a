import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { recordCheckpoint, sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();
const { checkpoints } = baton;

describe('the final state of a task', () => {
  test.each([
    ['COMPLETED', 'returns nothing', () => {}, undefined],
    ['REJECTED', 'calls turn.reject', (turn) => turn.reject('Unsupported'), 'Unsupported'],
    [
      'FAILED',
      'throws an error with malformed text',
      () => Promise.reject(new Error('nul \0 half \ud83d')),
      'nul \0 half \ud83d',
    ],
    ['FAILED', 'throws undefined', () => Promise.reject(undefined), 'undefined'],
    [
      'FAILED',
      'returns an invalid part',
      () => ({ answer: 42 }),
      'must have exactly one of text, raw, url and data',
    ],
    [
      'FAILED',
      'records a step result that is not serializable',
      (turn) => turn.step('bigint', () => 1n),
      "The agent's output is not valid",
    ],
    [
      'FAILED',
      'catches the error for an invalid progress message',
      (turn) => turn.progress([]).catch(() => {}),
      'message.parts',
    ],
  ])('is %s if the agent %s', async (expectedState, _, run, expectedText) => {
    const task = await (await baton.registerInlineAgent(run)).sendMessage();
    expect(getState(task)).toBe(expectedState);
    expect(task.status.message && getStatusText(task)).toEqual(
      expectedText && expect.stringContaining(expectedText),
    );
  });
});

describe('retries', () => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(
      async ({ input: { text } }) => {
        const runCount = await recordCheckpoint(`run ${text}`);
        throw Object.assign(new Error(`run ${runCount}`), { retryable: text === 'retryable' });
      },
      { attempts: 2, backoffMs: 10 },
    );
  });

  test('stop when the attempts are exhausted', async () => {
    expect(getStatusText(await agent.sendMessage('retryable'))).toBe('run 2');
  });

  test('do not apply to a non-retryable error', async () => {
    expect(getStatusText(await agent.sendMessage('permanent'))).toBe('run 1');
  });
});

describe('the run timeout', () => {
  let task;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent(
      (turn) =>
        sleep(60_000, '', { signal: turn.signal }).finally(() => recordCheckpoint('aborted')),
      { timeoutMs: 100 },
    );
    task = await agent.sendMessage();
  });

  test('fails the task', () => {
    expect(getStatusText(task)).toContain('timed out after 100 ms');
  });

  test('aborts turn.signal', async () => {
    await checkpoints.waitForCheckpoint('aborted');
  });
});

describe('fault containment', () => {
  test("an agent's uncaught errors do not affect other tasks of the process", async () => {
    const healthyAgent = await baton.registerInlineAgent(() =>
      waitAtBarrier('healthy').then(() => 'done'),
    );
    const healthyTask = healthyAgent.sendMessage();
    await checkpoints.waitForCheckpoint('healthy');
    const faultyAgent = await baton.registerInlineAgent(async () => {
      Promise.reject(new Error('Unhandled rejection'));
      setTimeout(() => {
        throw new Error('Uncaught exception');
      });
      await sleep(20);
    });
    await faultyAgent.sendMessage();
    checkpoints.releaseBarrier('healthy');
    expect(getArtifactTexts(await healthyTask)).toEqual(['done']);
  });

  test('a canceled agent that ignores step errors in a loop does not block the event loop', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await recordCheckpoint('polling');
      for (;;) await turn.step('poll', () => sleep(10)).catch(() => {});
    });
    const { id } = await agent.submitMessage();
    await checkpoints.waitForCheckpoint('polling');
    await agent.cancelTask(id);
    await sleep(100);
    expect(getState(await agent.getTask(id))).toBe('CANCELED');
  });
});
