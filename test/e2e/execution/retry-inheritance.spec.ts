import { randomUUID } from 'node:crypto';
import { recordCheckpoint } from '../../support/agent-helpers.js';
import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

/** Each test sends its own prefix as the message, and its agents name their checkpoints with it. */
let prefix;
beforeEach(() => {
  prefix = randomUUID();
});

const countHits = (name) => baton.checkpoints.getHitCount(`${prefix} ${name}`);

async function retryTask(agent, task, body) {
  const response = await baton.callAdminApi('POST', `tasks/${task.id}/retry`, body);
  expect(response.status).toBe(201);
  return agent.waitUntilSettled(response.body.id);
}

const payThenFailOnce = async (turn) => {
  const { text } = turn.input;
  await turn.step('pay', () => recordCheckpoint(`${text} pay`));
  if ((await recordCheckpoint(`${text} ship`)) === 1) throw new Error('Shipping is down');
  return 'shipped';
};

describe('finished steps', () => {
  test('do not run again in a retry', async () => {
    const agent = await baton.registerInlineAgent(payThenFailOnce);

    const retry = await retryTask(agent, await agent.sendMessage(prefix));

    expect([getArtifactTexts(retry), countHits('pay')]).toEqual([['shipped'], 1]);
  });

  test('run again with fromStart', async () => {
    const agent = await baton.registerInlineAgent(payThenFailOnce);

    await retryTask(agent, await agent.sendMessage(prefix), { fromStart: true });

    expect(countHits('pay')).toBe(2);
  });

  test('keep the artifacts that they emitted', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.artifact('header', 'outside');
      await turn.step('receipt', () => turn.artifact('receipt', 'inside'));
      if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Failed once');
    });

    const retry = await retryTask(agent, await agent.sendMessage(prefix));

    expect(getArtifactTexts(retry).sort()).toEqual(['inside', 'outside']);
  });
});

describe('answers', () => {
  test('are kept if finished work depended on them', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const { text } = turn.input;
      const { text: amount } = await turn.ask('How much?');
      await turn.step('pay', () => recordCheckpoint(`${text} pay`));
      if ((await recordCheckpoint(`${text} ship`)) < 3) throw new Error('Shipping is down');
      return `paid ${amount}`;
    });
    const { id: taskId } = await agent.sendMessage(prefix);
    const original = await agent.sendMessage('40', { taskId });

    const secondRetry = await retryTask(agent, await retryTask(agent, original));

    expect([getArtifactTexts(secondRetry), countHits('pay')]).toEqual([['paid 40'], 1]);
  });

  test('are asked again if nothing finished after them', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      if ((await turn.ask('Pay?')).text !== 'yes') await turn.reject('Declined');
    });
    const { id: taskId } = await agent.sendMessage();

    const retry = await retryTask(agent, await agent.sendMessage('no', { taskId }));

    expect([getState(retry), getStatusText(retry)]).toEqual(['INPUT_REQUIRED', 'Pay?']);
  });
});

describe('child tasks', () => {
  const pay = async (turn) => `payment ${await recordCheckpoint(`${turn.input.text} child`)}`;

  test('are reused by every later retry once they have completed', async () => {
    const payer = await baton.registerInlineAgent(pay);
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        const [{ agent: callee }] = await turn.callees();
        const { text } = await turn.call(callee, turn.input.text);
        if ((await recordCheckpoint(turn.input.text)) < 3) throw new Error('Failed');
        return text;
      },
      { agents: [payer.slug] },
    );

    const secondRetry = await retryTask(
      agent,
      await retryTask(agent, await agent.sendMessage(prefix)),
    );

    expect([getArtifactTexts(secondRetry), countHits('child')]).toEqual([['payment 1'], 1]);
  });

  test('that failed are not run again if a later try of the call completed', async () => {
    const flakyPayer = await baton.registerInlineAgent(async (turn) => {
      if ((await recordCheckpoint(`${turn.input.text} child`)) === 1) throw new Error('Timeout');
    });
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        const [{ agent: callee }] = await turn.callees();
        await turn.call(callee, turn.input.text).catch(() => turn.call(callee, turn.input.text));
        if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Failed once');
      },
      { agents: [flakyPayer.slug] },
    );

    const retry = await retryTask(agent, await agent.sendMessage(prefix));

    expect([getState(retry), countHits('child')]).toEqual(['COMPLETED', 2]);
  });

  test('of a nested workflow keep their approval, their finished children and their steps', async () => {
    const [payer, shipper] = await Promise.all(
      [pay, payThenFailOnce].map((run) => baton.registerInlineAgent(run)),
    );
    const inner = await baton.registerWorkflowAgent([
      { id: 'approve', approval: 'Pay?' },
      { id: 'pay', agent: payer.slug, needs: ['approve'] },
      { id: 'ship', agent: shipper.slug, needs: ['pay'], input: '{{ input.text }}' },
    ]);
    const outer = await baton.registerWorkflowAgent([{ id: 'order', agent: inner.slug }]);
    const { id: taskId } = await outer.sendMessage(prefix);
    const original = await outer.sendMessage('yes', { taskId });
    expect(getState(original)).toBe('FAILED');

    const retry = await retryTask(outer, original);

    expect([getArtifactTexts(retry), countHits('child'), countHits('pay')]).toEqual([
      ['shipped'],
      1,
      1,
    ]);
  });
});

describe('turn.idempotencyKey', () => {
  const reportKeys = async (turn) => {
    const readKey = () => turn.idempotencyKey;
    const keys = [readKey(), await turn.step('a', readKey), await turn.step('a', readKey)];
    await turn.step('pay', () => {
      throw new Error([...keys, readKey()].join());
    });
  };
  const getKeys = (task) => getStatusText(task).match(/[0-9a-f]{32}/g);

  test('differs for each step and for each task', async () => {
    const agent = await baton.registerInlineAgent(reportKeys);

    const keys = [await agent.sendMessage(), await agent.sendMessage()].flatMap(getKeys);

    expect(new Set(keys).size).toBe(8);
  });

  describe.each([false, true])('with fromStart %s', (fromStart) => {
    test('is the same in a retry', async () => {
      const agent = await baton.registerInlineAgent(reportKeys);
      const original = await agent.sendMessage();

      expect(getKeys(await retryTask(agent, original, { fromStart }))).toEqual(getKeys(original));
    });

    test("is the same in a retry's child", async () => {
      const child = await baton.registerInlineAgent(reportKeys);
      const workflow = await baton.registerWorkflowAgent([{ id: 'pay', agent: child.slug }]);
      const original = await workflow.sendMessage();

      const retry = await retryTask(workflow, original, { fromStart });

      expect(getKeys(original)).toHaveLength(4);
      expect(getKeys(retry)).toEqual(getKeys(original));
    });
  });

  test('is the same in each try of a workflow step with retries', async () => {
    const child = await baton.registerInlineAgent(reportKeys);
    const step = { id: 'pay', agent: child.slug, retries: 1, backoffMs: 0 };
    const { id } = await (await baton.registerWorkflowAgent([step])).sendMessage();

    const children = await baton.listChildTasks(id);
    const [first, second] = await Promise.all(children.map((task) => child.getTask(task.id)));

    expect(getKeys(second)).toEqual(getKeys(first));
  });
});
