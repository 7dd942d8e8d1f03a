import { RetryableError } from '../../../src/index.js';
import { getArtifactTexts, getStatusText, getText } from '../../support/a2a-client.js';
import { recordCheckpoint, sleep } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

describe('replay after an input request', () => {
  let task;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.progress('planning');
      const plan = await turn.step('plan', async () => ({
        runCount: await recordCheckpoint('plan'),
        createdAt: new Date(0),
      }));
      await turn.artifact('draft', ['one ', 'two'].values());
      const firstAnswer = await turn.ask('first?');
      await turn.progress('between');
      const secondAnswer = await turn.ask('second?');
      return `${plan.runCount} ${plan.createdAt} ${firstAnswer.text} ${secondAnswer.text}`;
    });
    const { id: taskId } = await agent.sendMessage('go');
    await agent.sendMessage('a', { taskId });
    task = await agent.sendMessage('b', { taskId });
  });

  test('does not repeat a recorded step or an artifact', () => {
    expect(getArtifactTexts(task)).toEqual(['one two', '1 1970-01-01T00:00:00.000Z a b']);
  });

  test('does not repeat a status message', () => {
    expect(task.history.map(getText)).toEqual([
      'go',
      'planning',
      'first?',
      'a',
      'between',
      'second?',
      'b',
    ]);
  });

  test('rethrows the recorded error of a failed step', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      try {
        return await turn.step('flaky', async () => {
          if ((await recordCheckpoint('flaky')) === 1)
            throw Object.assign(new RangeError('down'), { code: 7 });
          return 'up';
        });
      } catch (error) {
        return `${error.name} ${error.code} ${error.message} ${(await turn.ask('What now?')).text}`;
      }
    });
    const { id: taskId } = await agent.sendMessage();
    expect(getArtifactTexts(await agent.sendMessage('skip', { taskId }))).toEqual([
      'RangeError 7 down skip',
    ]);
  });

  test('continues an artifact stream that requested the input', async () => {
    const agent = await baton.registerInlineAgent((turn) => {
      async function* generateChunks() {
        yield 'Dear ';
        yield (await turn.ask('Name?')).text;
      }
      return turn.artifact('story', generateChunks());
    });
    const { id: taskId } = await agent.sendMessage();
    expect(getArtifactTexts(await agent.sendMessage('reader', { taskId }))).toEqual([
      'Dear reader',
    ]);
  });
});

describe('concurrent input requests', () => {
  let stepCountAtSuspension, questions, task;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const results = await Promise.all([
        turn.step('asks', async () => (await turn.ask('one?')).text),
        turn.ask('two?').then(({ text }) => text),
        turn
          .step('slow', () => sleep(50))
          .then(() => turn.step('next', () => recordCheckpoint('settled'))),
      ]);
      return results.join();
    });
    const { id: taskId } = await agent.sendMessage();
    stepCountAtSuspension = baton.checkpoints.getHitCount('settled');
    questions = [
      getStatusText(await agent.getTask(taskId)),
      getStatusText(await agent.sendMessage('A', { taskId })),
    ];
    task = await agent.sendMessage('B', { taskId });
  });

  test('suspend the task only after its other steps have settled', () => {
    expect(stepCountAtSuspension).toBe(1);
  });

  test('are sent to the caller one at a time', () => {
    expect(questions.toSorted()).toEqual(['one?', 'two?']);
  });

  test('each receive their own answer', () => {
    expect(getArtifactTexts(task)).toEqual([questions[0] === 'one?' ? 'A,B,1' : 'B,A,1']);
  });
});

describe('replay after a retryable error', () => {
  test('supersedes only the artifacts that were emitted outside a recorded step', async () => {
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        await turn.step('once', () => turn.artifact('recorded', `recorded ${turn.attempt}`));
        await turn.artifact('replaced', `replaced ${turn.attempt}`);
        if (turn.attempt === 3) return;
        await turn.artifact('extra', 'extra');
        throw new RetryableError('Transient failure');
      },
      { backoffMs: 10 },
    );
    const task = await agent.sendMessage();
    expect(getArtifactTexts(task)).toEqual(['recorded 1', 'replaced 3', '']);
    expect(task.artifacts[2].metadata).toEqual({ superseded: true });
  });

  test('does not confuse the results of steps that share a name', async () => {
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        const results = [];
        for (const item of ['A', 'B']) {
          const fetchItem = async () => {
            const callCount = await recordCheckpoint(`fetch ${item}`);
            if (item === 'A' && callCount === 1) throw new Error('Simulated failure');
            return item;
          };
          results.push(
            await turn.step('fetch', fetchItem).catch(() => turn.step('fetch', fetchItem)),
          );
          if (turn.attempt === 1) throw new RetryableError('Transient failure');
        }
        return results.join();
      },
      { backoffMs: 10 },
    );
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['A,B']);
  });

  test("keeps a recorded step's artifact that reused the ID of a superseded one", async () => {
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        const emitArtifact = (artifactId) => turn.artifact({ artifactId }, artifactId);
        if (turn.attempt > 1) await turn.step('b', () => emitArtifact('b'));
        if (turn.attempt !== 2) await emitArtifact('a');
        if (turn.attempt < 3) throw new RetryableError('Transient failure');
      },
      { backoffMs: 10 },
    );
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['b', 'a']);
  });
});

describe('a value stored with turn.remember', () => {
  let agent, firstTask;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => {
      const previousRunCount =
        (await turn.recall('runs')) ?? (await turn.recall('runs', 'conversation')) ?? 0;
      const runCount = previousRunCount + 1;
      await turn.remember('runs', runCount);
      return runCount < 5 ? turn.postpone(1) : `${runCount} runs, attempt ${turn.attempt}`;
    });
    firstTask = await agent.sendMessage();
  });

  test('is available after turn.postpone', () => {
    expect(getArtifactTexts(firstTask)).toEqual(['5 runs, attempt 1']);
  });

  test('is available to a later task of the conversation', async () => {
    const task = await agent.sendMessage('x', { contextId: firstTask.contextId });
    expect(getArtifactTexts(task)).toEqual(['6 runs, attempt 1']);
  });
});
