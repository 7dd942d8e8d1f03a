import { randomUUID } from 'node:crypto';
import { RetryableError } from '../../../src/index.js';
import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { recordCheckpoint, sleep } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

/** Each test sends its own prefix as the message, and its agents name their checkpoints with it. */
let prefix, payer;
beforeAll(async () => {
  // Its first task for an input that ends with "flaky" fails.
  payer = await baton.registerInlineAgent(async ({ input: { text } }) => {
    if ((await recordCheckpoint(text)) === 1 && text.endsWith('flaky')) throw new Error('Down');
    return text.split(' ').at(-1);
  });
});
beforeEach(() => {
  prefix = randomUUID();
});

const countHits = (name) => baton.checkpoints.getHitCount(`${prefix} ${name}`);
const registerCaller = (run, slug) =>
  baton.registerInlineAgent(run, { agents: [payer.slug], backoffMs: 0 }, slug);
const requestRetry = (task, body) => baton.callAdminApi('POST', `tasks/${task.id}/retry`, body);
const retryTask = async (agent, task) => agent.waitUntilSettled((await requestRetry(task)).body.id);

describe.each([
  ['steps', 'step'],
  ['calls', 'call'],
])('parallel %s that share a name', (_, kind) => {
  test('replay their own results, although their branches finished in reverse order', async () => {
    const agent = await registerCaller(async (turn) => {
      const [{ agent: callee }] = await turn.callees();
      const getPrice = async (item, delayMs) => {
        await turn.step(`look up ${item}`, () => sleep(delayMs));
        if (turn.input.text === 'step') return turn.step('price', () => item);
        return (await turn.call(callee, item)).text;
      };
      const prices = await Promise.all([getPrice('hotel', 200), getPrice('taxi', 0)]);
      await turn.ask('Book?');
      return prices.join();
    });
    const { id: taskId } = await agent.sendMessage(kind);

    expect(getArtifactTexts(await agent.sendMessage('yes', { taskId }))).toEqual(['hotel,taxi']);
  });
});

describe('a parallel branch', () => {
  test('that waited for an answer keeps its own step', async () => {
    const agent = await registerCaller(async (turn) => {
      const pay = (item) => turn.step('pay', () => item);
      const payments = await Promise.all([
        turn.ask('Book the hotel?').then(() => pay('hotel')),
        turn.step('look up', () => {}).then(() => pay('taxi')),
      ]);
      return payments.join();
    });
    const { id: taskId } = await agent.sendMessage();

    expect(getArtifactTexts(await agent.sendMessage('yes', { taskId }))).toEqual(['hotel,taxi']);
  });

  test("whose step failed during a sibling's commit keeps its own step in a replay and a retry", async () => {
    const agent = await registerCaller(async (turn) => {
      const getPrice = (item) => turn.step('price', () => item);
      const prices = await Promise.all([
        turn.step('look up hotel', () => {}).then(() => getPrice('hotel')),
        turn
          .step('look up taxi', () => Promise.reject(new Error('Down')))
          .catch(() => getPrice('taxi')),
      ]);
      await turn.ask(prices.join());
      await turn.step('book', () => {});
      if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Down');
      return prices.join();
    });
    const { id: taskId } = await agent.sendMessage(prefix);

    const retry = await retryTask(agent, await agent.sendMessage('yes', { taskId }));

    expect(getArtifactTexts(retry)).toEqual(['hotel,taxi']);
  });
});

describe('a failure that only its handler and a cleanup step have followed', () => {
  test.each(['throw', 'postpone'])('runs again if it is the cause of a %s', async (action) => {
    const agent = await registerCaller(async (turn) => {
      const { text, message } = turn.input;
      try {
        return await turn.step('charge', async () => {
          if ((await recordCheckpoint(text)) === 1) throw new Error('Down');
          return 'charged';
        });
      } catch (cause) {
        await turn.step('notify', () => {});
        if (message.metadata.action === 'throw') throw new RetryableError('Down', { cause });
        turn.postpone(0, { cause });
      } finally {
        await turn.step('audit', () => {});
      }
    });

    const task = await agent.sendMessage(prefix, { metadata: { action } });

    expect(getArtifactTexts(task)).toEqual(['charged']);
  });
});

describe('a failure that a fallback has followed', () => {
  const payWithFallback = async (turn) => {
    const [{ agent: callee }] = await turn.callees();
    const { text, message } = turn.input;
    const { kind, isRetryable, asks } = message.metadata;
    const payByCard = async () => {
      if ((await recordCheckpoint(`${text} flaky`)) === 1) throw new Error('Down');
    };
    await (
      kind === 'step' ? turn.step('card', payByCard) : turn.call(callee, `${text} flaky`)
    ).catch(() => turn.step('invoice', () => recordCheckpoint(`${text} invoice`)));
    if (asks) await turn.ask('Ship?');
    await turn.step('ship', async () => {
      if ((await recordCheckpoint(`${text} ship`)) > 1) return;
      throw isRetryable ? new RetryableError('Down') : new Error('Down');
    });
  };
  const summarize = (task) => [getState(task), countHits('flaky'), countHits('invoice')];

  test.each(['step', 'call'])('of a %s does not run again in a retry', async (kind) => {
    const agent = await registerCaller(payWithFallback);
    const original = await agent.sendMessage(prefix, { metadata: { kind } });

    expect(summarize(await retryTask(agent, original))).toEqual(['COMPLETED', 1, 1]);
  });

  test('does not run again in the next attempt', async () => {
    const agent = await registerCaller(payWithFallback);
    const metadata = { kind: 'step', isRetryable: true };

    expect(summarize(await agent.sendMessage(prefix, { metadata }))).toEqual(['COMPLETED', 1, 1]);
  });

  test('before a question does not run again in a retry', async () => {
    const agent = await registerCaller(payWithFallback);
    const { id } = await agent.sendMessage(prefix, { metadata: { kind: 'step', asks: true } });
    const retry = await retryTask(agent, await agent.sendMessage('yes', { taskId: id }));

    const task = await agent.sendMessage('yes', { taskId: retry.id });

    expect(summarize(task)).toEqual(['COMPLETED', 1, 1]);
  });
});

describe('a loop that collects its errors and throws them', () => {
  const payAll = async (turn) => {
    const { text, message } = turn.input;
    const errors = [];
    for (const name of ['flaky', 'stable']) {
      const checkAccount = async () => {
        if ((await recordCheckpoint(`${text} check ${name}`)) === 1 && name === 'flaky')
          throw new Error('Down');
      };
      const stepName = message.metadata.sharesName ? 'pay' : `pay ${name}`;
      await turn
        .step(`check ${name}`, checkAccount)
        .then(() => turn.step(stepName, () => recordCheckpoint(`${text} pay ${name}`)))
        .catch((error) => {
          errors.push(error);
          return turn.step(`log ${name}`, () => {});
        });
    }
    if (errors.length > 0) throw new AggregateError(errors, 'Some payments failed');
  };
  async function runAndRetry(sharesName) {
    const agent = await registerCaller(payAll);
    return retryTask(agent, await agent.sendMessage(prefix, { metadata: { sharesName } }));
  }

  test('runs only the failed item in a retry', async () => {
    const retry = await runAndRetry(false);

    expect([getState(retry), countHits('pay flaky'), countHits('pay stable')]).toEqual([
      'COMPLETED',
      1,
      1,
    ]);
  });

  test("fails instead of giving the failed item another item's result", async () => {
    const retry = await runAndRetry(true);

    expect(getStatusText(retry)).toContain('recorded result may be that of other work');
    expect(countHits('pay stable')).toBe(1);
  });
});

describe('a child task', () => {
  test('that failed beside a completed sibling of its name runs again in a retry', async () => {
    const agent = await registerCaller(async (turn) => {
      const [{ agent: callee }] = await turn.callees();
      const calls = ['flaky', 'stable'].map((name) =>
        turn.call(callee, `${turn.input.text} ${name}`),
      );
      await Promise.allSettled(calls);
      return (await Promise.all(calls)).map(({ text }) => text).join();
    });

    const retry = await retryTask(agent, await agent.sendMessage(prefix));

    expect([getArtifactTexts(retry), countHits('stable')]).toEqual([['flaky,stable'], 1]);
  });

  test('is not given to a call with a different input', async () => {
    const agent = await registerCaller(async (turn) => {
      const [{ agent: callee }] = await turn.callees();
      await turn.call(callee, `turn-${turn.number}`);
      await turn.ask('Continue?');
    });
    const { id: taskId } = await agent.sendMessage();

    const task = await agent.sendMessage('yes', { taskId });

    expect(getStatusText(task)).toContain('has a different input than its child task');
  });

  test('of a turn that emit requested is reused in a retry', async () => {
    const agent = await registerCaller(async (turn) => {
      if (turn.number === 1) return turn.emit({ state: 'TASK_STATE_INPUT_REQUIRED' });
      const [{ agent: callee }] = await turn.callees();
      await turn.call(callee, `${turn.input.text} stable`);
      if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Down');
    });
    const { id: taskId } = await agent.sendMessage(prefix);
    const retry = await retryTask(agent, await agent.sendMessage('yes', { taskId }));

    const task = await agent.sendMessage('yes', { taskId: retry.id });

    expect([getState(task), countHits('stable')]).toEqual(['COMPLETED', 1]);
  });
});

describe('a retry on changed code', () => {
  const buildSource = (question) => `async (turn) => {
    const { text } = await turn.ask('${question}');
    const account = await turn.step('send', () => text);
    if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Down');
    return account;
  }`;
  async function answerChangedQuestion(answer) {
    const agent = await registerCaller(buildSource('Which acount?'));
    const { id: taskId } = await agent.sendMessage(prefix);
    const original = await agent.sendMessage('old', { taskId });
    await registerCaller(buildSource('Which account?'), agent.slug);
    const retry = await retryTask(agent, original);
    return { agent, task: await agent.sendMessage(answer, { taskId: retry.id }) };
  }

  test('continues if a changed question gets the same answer', async () => {
    const { task } = await answerChangedQuestion('old');

    expect(getArtifactTexts(task)).toEqual(['old']);
  });

  test('fails, also in a later retry, if finished work used a different answer', async () => {
    const { agent, task } = await answerChangedQuestion('new');
    const retry = await retryTask(agent, task);

    for (const failedTask of [task, await agent.sendMessage('new', { taskId: retry.id })])
      expect(getStatusText(failedTask)).toContain('based on the earlier answer');
  });

  test('is refused if a finished step contains an approval', async () => {
    const buildPayment = (price) => `async (turn) => {
      await turn.step('approve', async () => (await turn.ask('Pay ${price}?')).text);
      throw new Error('Down');
    }`;
    const agent = await registerCaller(buildPayment(40));
    const { id: taskId } = await agent.sendMessage();
    const original = await agent.sendMessage('yes', { taskId });
    await registerCaller(buildPayment(4000), agent.slug);

    const { status, body } = await requestRetry(original);

    expect([status, body.detail]).toEqual([409, expect.stringContaining('fromStart')]);
  });
});

describe("a deleted agent's task", () => {
  test('is not retried on a later agent of the same slug', async () => {
    const failTask = () => Promise.reject(new Error('Down'));
    const agent = await registerCaller(failTask);
    const original = await agent.sendMessage();
    await baton.callAdminApi('DELETE', `agents/${agent.slug}`);
    await registerCaller(failTask, agent.slug);

    expect((await requestRetry(original)).status).toBe(409);
  });
});

describe('a workflow', () => {
  test("keeps a step's idempotency key when an earlier step is edited", async () => {
    const recorder = await baton.registerInlineAgent(async (turn) => {
      await recordCheckpoint(`${turn.input.text} ${turn.idempotencyKey}`);
      return turn.idempotencyKey;
    });
    const buildSteps = (label) => [
      { id: 'label', agent: payer.slug, input: label },
      { id: 'pay', agent: recorder.slug, needs: ['label'], input: prefix },
      { id: 'ship', agent: payer.slug, needs: ['pay'], input: `${prefix} flaky` },
    ];
    const workflow = await baton.registerWorkflowAgent(buildSteps('old'));
    const original = await workflow.sendMessage();
    const { id: childId } = (await baton.listChildTasks(original.id))[1];
    const [key] = getArtifactTexts(await recorder.getTask(childId));
    const config = { steps: buildSteps('new'), output: ['ship'] };
    await baton.putResource(`agents/${workflow.slug}`, { kind: 'workflow', config });

    await retryTask(workflow, original);

    expect(countHits(key)).toBe(2);
  });

  test('has all tries of a step again in a retry', async () => {
    const worker = await baton.registerInlineAgent(async (turn) => {
      if ((await recordCheckpoint(turn.input.text)) < 4) throw new Error('Down');
    });
    const workflow = await baton.registerWorkflowAgent([
      { id: 'work', agent: worker.slug, retries: 1, backoffMs: 0 },
    ]);

    const retry = await retryTask(workflow, await workflow.sendMessage(prefix));

    expect(getState(retry)).toBe('COMPLETED');
  });

  test('fails if the condition of an approval with onFailure: continue is invalid', async () => {
    const workflow = await baton.registerWorkflowAgent([
      { id: 'approve', approval: 'Pay?', when: 'input.text > 500', onFailure: 'continue' },
      { id: 'pay', agent: payer.slug, needs: ['approve'], input: `${prefix} stable` },
    ]);

    const task = await workflow.sendMessage('1,250.00');

    expect([getState(task), countHits('stable')]).toEqual(['FAILED', 0]);
  });
});
