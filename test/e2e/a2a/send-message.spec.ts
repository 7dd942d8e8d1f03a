import { randomBytes } from 'node:crypto';
import {
  buildMessage,
  getArtifactTexts,
  getState,
  getStatusText,
} from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();
const { checkpoints } = baton;

describe('direct replies', () => {
  let agent;
  beforeEach(async () => (agent = await baton.registerModuleAgent('echo.mjs')));

  test('returns a message to a blocking request', async () => {
    expect(await agent.callMethod('SendMessage', { message: buildMessage('hi') })).toEqual({
      message: {
        messageId: expect.any(String),
        contextId: expect.any(String),
        role: 'ROLE_AGENT',
        parts: [{ text: 'hi' }],
      },
    });
  });

  test('completes the task with the reply if the caller already received the task', async () => {
    const task = await agent.waitUntilSettled((await agent.submitMessage('later')).id);
    expect([getState(task), getStatusText(task)]).toEqual(['COMPLETED', 'later']);
  });

  test('lists only the task that the caller received', async () => {
    await agent.sendMessage('hi');
    const task = await agent.waitUntilSettled((await agent.submitMessage('later')).id);
    expect((await agent.callMethod('ListTasks', {})).tasks).toEqual([task]);
  });
});

describe('message content', () => {
  test('round-trips every part type unchanged', async () => {
    const parts = [
      { text: 'nul \0, half an emoji \ud83d, "quotes", \\ and\nlines', metadata: { a: '\0' } },
      { text: 'x'.repeat(200_000) },
      { text: '' },
      { data: { list: [1, null, { deep: true }] }, mediaType: 'application/json' },
      { raw: randomBytes(5 * 1024 * 1024).toString('base64'), filename: 'é.bin', mediaType: 'a/b' },
      { url: 'https://files.example/a.pdf', mediaType: 'application/pdf' },
    ];
    const agent = await baton.registerModuleAgent('task-echo.mjs');
    const task = await agent.sendMessage({ parts });
    expect(task.artifacts[0].parts).toEqual(parts);
    expect(task.history[0].parts).toEqual(parts);
    expect(await agent.getTask(task.id)).toEqual(task);
  });
});

describe('the turn', () => {
  let task;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const { text, data, files, metadata, message, acceptedOutputModes } = turn.input;
      await turn.annotate({ seen: true });
      const input = { text, data, file: files[0].bytes.toString(), metadata, acceptedOutputModes };
      return {
        data: { ...input, messageMetadata: message.metadata, callerName: turn.caller.name },
      };
    });
    const parts = [{ text: 'a' }, { data: [1] }, { text: 'b' }, { raw: btoa('bytes') }];
    ({ task } = await agent.callMethod('SendMessage', {
      message: buildMessage({ parts, metadata: { m: 1 } }),
      metadata: { r: 2 },
      configuration: { acceptedOutputModes: ['text/plain'] },
    }));
  });

  test('exposes the request to the agent', () => {
    expect(task.artifacts[0].parts[0].data).toEqual({
      text: 'a\nb',
      data: [[1]],
      file: 'bytes',
      metadata: { r: 2 },
      messageMetadata: { m: 1 },
      acceptedOutputModes: ['text/plain'],
      callerName: 'admin',
    });
  });

  test("stores annotations as the task's metadata", () => {
    expect(task.metadata).toEqual({ seen: true });
  });
});

describe('deduplication by messageId', () => {
  const fields = { messageId: 'm1' };
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(
      async (turn) => `${await recordCheckpoint(`ran ${turn.input.text}`)}`,
    );
  });

  test('runs a resent message once', async () => {
    const tasks = await Promise.all(
      Array.from({ length: 10 }, () => agent.sendMessage('a', fields)),
    );
    tasks.push(await agent.submitMessage('a', fields));
    tasks.push((await (await agent.streamMessage('a', fields)).readAllEvents())[0].task);
    for (const task of tasks) expect(task).toEqual(tasks[0]);
    expect(checkpoints.getHitCount('ran a')).toBe(1);
  });

  test('creates a new task when the content differs', async () => {
    const { id } = await agent.sendMessage('b', fields);
    expect((await agent.sendMessage('c', fields)).id).not.toBe(id);
  });

  test('creates a new task when the caller differs', async () => {
    const { id } = await agent.sendMessage('d', fields);
    const otherCaller = agent.withKey((await baton.createClient()).key);
    expect((await otherCaller.sendMessage('d', fields)).id).not.toBe(id);
  });

  test('does not apply a resent answer to the next input request', async () => {
    const askingAgent = await baton.registerInlineAgent(
      async (turn) => (await turn.ask('1?')).text + (await turn.ask('2?')).text,
    );
    const { id: taskId } = await askingAgent.sendMessage();
    const sendAnswer = () => askingAgent.sendMessage('a', { taskId, messageId: 'answer' });
    await Promise.all([sendAnswer(), sendAnswer()]);
    expect(getStatusText(await sendAnswer())).toBe('2?');
    expect(getArtifactTexts(await askingAgent.sendMessage('b', { taskId }))).toEqual(['ab']);
  });
});

describe('taskId and contextId', () => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => (await turn.ask('?')).text);
  });

  test('accepts exactly one of several concurrent answers', async () => {
    const { id: taskId } = await agent.sendMessage();
    const answers = ['a', 'b', 'c', 'd'];
    const results = await Promise.allSettled(
      answers.map((text) => agent.sendMessage(text, { taskId })),
    );
    const acceptedIndex = results.findIndex((result) => result.status === 'fulfilled');
    expect(results.flatMap((result) => result.reason?.code ?? [])).toEqual([
      -32004, -32004, -32004,
    ]);
    expect(getArtifactTexts(await agent.getTask(taskId))).toEqual([answers[acceptedIndex]]);
  });

  test('rejects a message to a working task', async () => {
    const blockedAgent = await baton.registerInlineAgent(() =>
      waitAtBarrier('busy').then(() => 'done'),
    );
    const { id: taskId } = await blockedAgent.submitMessage();
    await checkpoints.waitForCheckpoint('busy');
    await expect(blockedAgent.sendMessage('more', { taskId })).rejects.toThrow(
      'only after it has asked for input',
    );
    checkpoints.releaseBarrier('busy');
    await blockedAgent.waitUntilSettled(taskId);
    expect(checkpoints.getHitCount('busy')).toBe(1);
  });

  test('rejects a message to a completed task', async () => {
    const countingAgent = await baton.registerInlineAgent(() =>
      recordCheckpoint('completed').then(() => 'done'),
    );
    const { id: taskId } = await countingAgent.sendMessage();
    await expect(countingAgent.sendMessage('more', { taskId })).rejects.toThrow('is completed');
    expect(checkpoints.getHitCount('completed')).toBe(1);
  });

  test('creates a new task in the context when only contextId is set', async () => {
    const firstTask = await agent.sendMessage();
    const secondTask = await agent.sendMessage('x', { contextId: firstTask.contextId });
    expect(secondTask.contextId).toBe(firstTask.contextId);
    expect(secondTask.id).not.toBe(firstTask.id);
  });

  test("returns -32602 when contextId differs from the task's", async () => {
    const { id: taskId } = await agent.sendMessage();
    await expect(agent.sendMessage('x', { taskId, contextId: 'other' })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('message.contextId'),
    });
  });

  test('returns -32001 for an unknown taskId', async () => {
    await expect(agent.sendMessage('x', { taskId: 'no-such-task' })).rejects.toMatchObject({
      code: -32001,
    });
  });
});

describe('historyLength', () => {
  let agent, task;
  const getHistoryTexts = ({ history }) => history?.map((message) => message.parts[0].text);

  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => void (await turn.ask('question')));
    const { id: taskId } = await agent.sendMessage('first');
    ({ task } = await agent.callMethod('SendMessage', {
      message: buildMessage('answer', { taskId }),
      configuration: { historyLength: 1 },
    }));
  });

  test('limits the history to the latest messages', () => {
    expect(getHistoryTexts(task)).toEqual(['answer']);
  });

  test('returns the whole history when unset', async () => {
    expect(getHistoryTexts(await agent.getTask(task.id))).toEqual(['first', 'question', 'answer']);
  });

  test('omits the history when 0', async () => {
    const result = await agent.callMethod('GetTask', { id: task.id, historyLength: 0 });
    expect(getHistoryTexts(result)).toBeUndefined();
  });
});

describe('input modes', () => {
  let agent;
  beforeAll(async () => {
    const definition = {
      defaultInputModes: ['text'],
      skills: [{ id: 's', inputModes: ['image'] }],
    };
    agent = await baton.registerModuleAgent('task-echo.mjs', definition);
  });

  test('accepts media types that match a short mode name', async () => {
    const parts = [
      { text: 'a', mediaType: 'text/plain; charset=utf-8' },
      { raw: 'AA==', mediaType: 'image/png' },
    ];
    expect(getState(await agent.sendMessage({ parts }))).toBe('COMPLETED');
  });

  test('returns -32005 for a media type that matches no mode', async () => {
    await expect(agent.sendMessage({ parts: [{ data: {} }] })).rejects.toMatchObject({
      code: -32005,
      message: expect.stringContaining('message.parts[0] is application/json'),
    });
  });
});
