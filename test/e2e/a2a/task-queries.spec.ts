import { sleep } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = useTestCluster();

const waitForSingleRow = (statement, values) =>
  waitUntil(async () => (await baton.runSql(statement, values)).length === 1);

describe('ListTasks', () => {
  const status = 'TASK_STATE_INPUT_REQUIRED';
  const tasks = [];
  let agent;

  const listTasks = (params) => agent.callMethod('ListTasks', params);
  /** Returns the index in `tasks` of each task of `page`. */
  const getIndexes = (page) =>
    page.tasks.map(({ id }) => tasks.findIndex((task) => task.id === id));

  beforeAll(async () => {
    agent = await baton.registerInlineAgent((turn) =>
      turn.input.text === 'ask' ? turn.ask('?') : 'done',
    );
    for (const [text, contextId] of [
      ['do', 'a'],
      ['ask', 'a'],
      ['do', 'b'],
      ['ask', 'b'],
      ['do', 'b'],
    ]) {
      tasks.push(await agent.sendMessage(text, { contextId }));
      // Gives each task a distinct status timestamp.
      await sleep(2);
    }
  });

  test('paginates tasks, newest first', async () => {
    const firstPage = await listTasks({ pageSize: 3 });
    const secondPage = await listTasks({ pageSize: 3, pageToken: firstPage.nextPageToken });
    expect(getIndexes(firstPage)).toEqual([4, 3, 2]);
    expect(getIndexes(secondPage)).toEqual([1, 0]);
    expect(secondPage).toMatchObject({ nextPageToken: '', pageSize: 3, totalSize: 5 });
  });

  test('filters by contextId', async () => {
    expect(getIndexes(await listTasks({ contextId: 'a' }))).toEqual([1, 0]);
  });

  test('filters by status', async () => {
    expect(getIndexes(await listTasks({ status }))).toEqual([3, 1]);
  });

  test('filters by statusTimestampAfter, inclusively', async () => {
    const statusTimestampAfter = tasks[2].status.timestamp;
    expect(getIndexes(await listTasks({ statusTimestampAfter }))).toEqual([4, 3, 2]);
  });

  test('returns only the tasks that match every filter', async () => {
    const statusTimestampAfter = tasks[2].status.timestamp;
    const page = await listTasks({ contextId: 'a', status, statusTimestampAfter });
    expect(page).toMatchObject({ tasks: [], totalSize: 0 });
  });

  test('omits artifacts by default', async () => {
    const [task] = (await listTasks({ historyLength: 0 })).tasks;
    expect(Object.keys(task)).toEqual(['id', 'contextId', 'status']);
  });

  test('includes artifacts when includeArtifacts is true', async () => {
    const page = await listTasks({ includeArtifacts: true, pageSize: 2 });
    expect(page.tasks).toEqual([tasks[4], { ...tasks[3], artifacts: [] }]);
  });
});

describe('ListTasks totalSize', () => {
  let agent, taskId;
  const getTotalSize = async () => (await agent.callMethod('ListTasks', { pageSize: 1 })).totalSize;

  beforeEach(async () => {
    agent = await baton.registerInlineAgent(async (turn) =>
      turn.input.text === 'reply' ? turn.reply('Hi') : 'Done',
    );
    [{ id: taskId }] = await Promise.all(
      ['task', 'task', 'reply', 'reply'].map((text) => agent.sendMessage(text)),
    );
    await agent.waitUntilSettled((await agent.submitMessage('reply')).id);
  });

  test('counts a direct reply only if the caller received its task', async () => {
    expect(await getTotalSize()).toBe(3);
  });

  test('excludes deleted tasks after the counts are compacted', async () => {
    await baton.runSql('DELETE FROM tasks WHERE id = $1 OR (agent = $2 AND NOT shown)', [
      taskId,
      agent.slug,
    ]);
    await waitForSingleRow('SELECT FROM task_counts WHERE agent = $1', [agent.slug]);
    expect(await getTotalSize()).toBe(2);
  });
});

describe('GetTask on a task with a snapshot', () => {
  let agent, task;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => {
      await turn.annotate({ note: '\0' });
      await turn.progress('Writing');
      const chunks = Array.from({ length: 300 }, (_, index) => `${index}\ud83d`);
      await turn.artifact('text', chunks.values());
    });
    task = await agent.sendMessage();
    await waitForSingleRow('SELECT FROM task_snapshots WHERE task_id = $1', [task.id]);
  });

  test('returns the same task as SendMessage did', async () => {
    expect(await agent.getTask(task.id)).toEqual(task);
  });

  test('applies historyLength', async () => {
    const { history } = await agent.callMethod('GetTask', { id: task.id, historyLength: 1 });
    expect(history).toEqual(task.history.slice(1));
  });

  test('returns -32001 to another caller', async () => {
    const otherCaller = agent.withKey((await baton.createClient()).key);
    await expect(otherCaller.getTask(task.id)).rejects.toMatchObject({ code: -32001 });
  });
});

describe('ListTaskTransitions', () => {
  let agent, task;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => (await turn.ask('?')).text);
    const { id: taskId } = await agent.sendMessage();
    task = await agent.sendMessage('x', { taskId });
  });

  test("returns every status of the task to the task's owner", async () => {
    const { transitions } = await (await agent.fetchPath(`tasks/${task.id}/transitions`)).json();
    const states = transitions.map(({ state }) => state.replace('TASK_STATE_', ''));
    expect(states).toEqual(['SUBMITTED', 'INPUT_REQUIRED', 'WORKING', 'COMPLETED']);
    expect(transitions.at(-1)).toEqual(task.status);
  });

  test('returns -32001 to another caller', async () => {
    const otherCaller = agent.withKey((await baton.createClient()).key);
    await expect(
      otherCaller.callMethod('ListTaskTransitions', { id: task.id }),
    ).rejects.toMatchObject({ code: -32001 });
  });
});
