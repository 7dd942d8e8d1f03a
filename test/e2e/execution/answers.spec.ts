import { randomUUID } from 'node:crypto';
import { recordCheckpoint } from '../../support/agent-helpers.js';
import {
  buildMessage,
  getArtifactTexts,
  getState,
  getStatusText,
} from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

const askTwice = async (turn) => {
  const answers = [await turn.ask('Pay 40?'), await turn.ask('Pay 4000?')];
  return answers.map(({ text }) => text).join();
};

const replyTo = ({ id, status }) => ({
  taskId: id,
  metadata: { inReplyTo: status.message.messageId },
});

describe.each([
  ["the agent's own questions", () => baton.registerInlineAgent(askTwice)],
  [
    "a child's questions",
    async () =>
      baton.registerWorkflowAgent([
        { id: 'pay', agent: (await baton.registerInlineAgent(askTwice)).slug },
      ]),
  ],
])('metadata.inReplyTo with %s', (_, registerAgent) => {
  let agent;
  beforeAll(async () => {
    agent = await registerAgent();
  });

  test('accepts an answer to the open question', async () => {
    const secondQuestion = await agent.sendMessage('yes', replyTo(await agent.sendMessage()));

    const task = await agent.sendMessage('no', replyTo(secondQuestion));

    expect(getArtifactTexts(task)).toEqual(['yes,no']);
  });

  test('rejects a second answer to a question, and leaves the next one open', async () => {
    const firstQuestion = await agent.sendMessage();
    await agent.sendMessage('yes', replyTo(firstQuestion));

    await expect(agent.sendMessage('yes', replyTo(firstQuestion))).rejects.toMatchObject({
      code: -32004,
      message: expect.stringContaining('metadata.inReplyTo'),
    });
    expect(getStatusText(await agent.getTask(firstQuestion.id))).toBe('Pay 4000?');
  });

  test('treats a resent answer as the same message', async () => {
    const message = buildMessage('yes', replyTo(await agent.sendMessage()));
    await agent.callMethod('SendMessage', { message });

    const { task } = await agent.callMethod('SendMessage', { message });

    expect(getStatusText(task)).toBe('Pay 4000?');
  });
});

describe('a replay', () => {
  test('asks a question anew if its content has changed', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const price = (await recordCheckpoint(turn.input.text)) === 1 ? 40 : 4000;
      return `${(await turn.ask(`Pay ${price}?`)).text} to ${price}`;
    });
    const { id: taskId } = await agent.sendMessage(randomUUID());

    const reasked = await agent.sendMessage('yes', { taskId });
    const finished = await agent.sendMessage('no', { taskId });

    expect([getState(reasked), getStatusText(reasked)]).toEqual(['INPUT_REQUIRED', 'Pay 4000?']);
    expect(getArtifactTexts(finished)).toEqual(['no to 4000']);
  });

  test('applies the answer to an unchanged question with a file and data', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const data = { at: new Date(0), id: 9100000000000000123n, note: undefined };
      return (await turn.ask([{ raw: Buffer.from('invoice'), filename: undefined }, { data }]))
        .text;
    });
    const { id: taskId } = await agent.sendMessage();

    expect(getArtifactTexts(await agent.sendMessage('yes', { taskId }))).toEqual(['yes']);
  });
});
