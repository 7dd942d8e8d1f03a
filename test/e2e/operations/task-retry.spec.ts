import { getState } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

const retryTask = (task) => baton.callAdminApi('POST', `tasks/${task.id}/retry`);

const failOrAsk = (turn) => {
  if (turn.input.text === 'fail') throw new Error('failed on request');
  return turn.ask('Continue?');
};

describe('a retry passes the checks of any other message', () => {
  test("returns 429 while the task's owner is at its limit of unfinished tasks", async () => {
    const { key } = await baton.createClient({ limits: { unfinishedTasks: 1 } });
    const agent = (await baton.registerInlineAgent(failOrAsk)).withKey(key);
    const failedTask = await agent.sendMessage('fail');
    expect(getState(await agent.sendMessage('ask'))).toBe('INPUT_REQUIRED');

    const { status, body } = await retryTask(failedTask);

    expect([status, body.type]).toEqual([429, 'urn:baton:error:task-limit-exceeded']);
  });

  test('returns 400 if the agent no longer accepts the media type of the message', async () => {
    const agent = await baton.registerInlineAgent(failOrAsk);
    const failedTask = await agent.sendMessage('fail');
    await baton.registerInlineAgent(failOrAsk, { defaultInputModes: ['image'] }, agent.slug);

    const { status, body } = await retryTask(failedTask);

    expect([status, body.type]).toEqual([400, 'urn:baton:error:media-type-not-supported']);
  });

  test('returns 409 if the agent is disabled', async () => {
    const agent = await baton.registerInlineAgent(failOrAsk);
    const failedTask = await agent.sendMessage('fail');
    await baton.callAdminApi('POST', `agents/${agent.slug}/disable`);

    const { status, body } = await retryTask(failedTask);

    expect([status, body.type]).toEqual([409, 'urn:baton:error:agent-disabled']);
  });
});

describe('a task is retried once', () => {
  let original;
  let responses;
  let retryId;

  beforeAll(async () => {
    original = await (await baton.registerInlineAgent(failOrAsk)).sendMessage('fail');
    responses = await Promise.all([1, 2, 3].map(() => retryTask(original)));
    retryId = responses.find(({ status }) => status === 201).body.id;
  });

  test("returns 409 with the retry's id to every other request", async () => {
    const conflicts = [...responses, await retryTask(original)].filter(
      ({ status }) => status === 409,
    );

    expect(conflicts.map(({ body }) => body.retriedAs)).toEqual([retryId, retryId, retryId]);
  });

  test('links both tasks', async () => {
    const { body } = await baton.callAdminApi('GET', `tasks?contextId=${original.contextId}`);

    expect(body.items).toMatchObject([
      { id: retryId, retryOf: original.id },
      { id: original.id, retriedAs: retryId },
    ]);
  });
});

describe('tasks that cannot be retried', () => {
  test('returns 409 and names the root for a child task', async () => {
    const agent = await baton.registerInlineAgent(failOrAsk);
    const inner = await baton.registerWorkflowAgent([{ id: 'a', agent: agent.slug }]);
    const outer = await baton.registerWorkflowAgent([{ id: 'a', agent: inner.slug }]);
    const root = await outer.sendMessage('fail');
    const [child] = await baton.listChildTasks(root.id);
    const [grandchild] = await baton.listChildTasks(child.id);

    const { body } = await retryTask(grandchild);

    expect(body).toMatchObject({
      status: 409,
      rootTaskId: root.id,
      detail: expect.stringContaining(root.id),
    });
  });

  test('returns 409 for the task of a deleted client', async () => {
    const client = await baton.createClient();
    const task = await (
      await baton.registerInlineAgent(failOrAsk)
    )
      .withKey(client.key)
      .sendMessage('fail');
    await baton.callAdminApi('DELETE', `clients/${client.id}`);

    const { status, body } = await retryTask(task);

    expect([status, body.type]).toEqual([409, 'urn:baton:error:owner-deleted']);
  });
});
