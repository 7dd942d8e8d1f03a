import { randomUUID } from 'node:crypto';
import { RetryableError } from '../../../src/index.js';
import {
  buildMessage,
  getArtifactTexts,
  getState,
  getStatusText,
} from '../../support/a2a-client.js';
import { recordCheckpoint } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

describe('an integer beyond 2^53', () => {
  test('stays exact through a message, a step, a child task and a later read', async () => {
    const child = await baton.registerInlineAgent(async (turn) => ({
      data: await turn.step('copy', () => turn.input.data[0]),
    }));
    const workflow = await baton.registerWorkflowAgent([{ id: 'copy', agent: child.slug }]);
    const params = {
      message: buildMessage({ parts: [{ data: { id: JSON.rawJSON('9100000000000000123') } }] }),
    };

    const sent = await (await workflow.sendRpcRequest('SendMessage', params)).text();
    const { id } = JSON.parse(sent).result.task;
    const read = await (await workflow.sendRpcRequest('GetTask', { id })).text();

    // It is in the artifact and in the history.
    for (const text of [sent, read])
      expect(text.match(/"id":9100000000000000123\b/g)).toHaveLength(2);
  });
});

describe('a value that JSON would lose', () => {
  test("fails the task when it is a step's result, even if the agent catches the error", async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.step('rates', () => ({ byCurrency: new Map([['EUR', 1]]) })).catch(() => {});
    });

    const task = await agent.sendMessage();

    expect(getState(task)).toBe('FAILED');
    expect(getStatusText(task)).toContain('/step:rates#0 at byCurrency is an instance of Map');
  });

  test('fails the task when it is in a data part', async () => {
    const agent = await baton.registerInlineAgent(() => ({ data: { total: NaN } }));

    expect(getStatusText(await agent.sendMessage())).toContain('a data part at total is NaN');
  });
});

describe.each([
  ['outside', 'inside', 'outside', 'inside'],
  ['inside', 'outside', 'inside', 'outside'],
  ['inside', 'inside', 'outside', 'outside'],
])('an artifact with chunks from %s, %s, %s and %s of steps', (...origins) => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(
      async (turn) => {
        const [{ origins, interruption }] = turn.input.data;
        for (const [index, origin] of origins.entries()) {
          const artifact = { artifactId: 'report', parts: [{ text: String(index) }] };
          const emitChunk = () => turn.emit({ artifact, append: index > 0 });
          await (origin === 'inside' ? turn.step('chunk', emitChunk) : emitChunk());
        }
        if (interruption === 'question') await turn.ask('Continue?');
        else if ((await recordCheckpoint(turn.input.text)) < 3) {
          throw interruption === 'attempt' ? new RetryableError('Again') : new Error('Failed');
        }
      },
      { backoffMs: 0 },
    );
  });

  const start = (interruption) =>
    agent.sendMessage({ parts: [{ text: randomUUID() }, { data: { origins, interruption } }] });

  test('has each part once, in order, after two failed attempts', async () => {
    expect(getArtifactTexts(await start('attempt'))).toEqual(['0123']);
  });

  test('has each part once, in order, after a question', async () => {
    const { id: taskId } = await start('question');

    expect(getArtifactTexts(await agent.sendMessage('yes', { taskId }))).toEqual(['0123']);
  });

  test('has each part once, in order, after two retries', async () => {
    let task = await start('failure');
    for (let count = 0; count < 2; count++) {
      task = await agent.waitUntilSettled(
        (await baton.callAdminApi('POST', `tasks/${task.id}/retry`)).body.id,
      );
    }

    expect([getState(task), getArtifactTexts(task)]).toEqual(['COMPLETED', ['0123']]);
  });
});
