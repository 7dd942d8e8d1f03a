import { getArtifactTexts, getState, getStatusText, getText } from '../../support/a2a-client.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { listChildStates, registerChildAgent, registerParentAgent } from './child-task-helpers.js';

const baton = useTestCluster({ BATON_SLOTS: '2' });
const { checkpoints } = baton;

async function getGrandchildTask(rootTaskId) {
  const [childTask] = await baton.listChildTasks(rootTaskId);
  return (await baton.listChildTasks(childTask.id))[0];
}

const waitUntilChildCanceled = (parentId) =>
  waitUntil(async () => (await listChildStates(baton, parentId)).join() === 'CANCELED');

describe("a grandchild's input request", () => {
  let child, parent, root, rootTask;
  beforeAll(async () => {
    child = await registerChildAgent(
      baton,
      async (turn) =>
        `${(await turn.ask('Where?')).text} ${(await turn.ask('Sign in', { auth: true })).text}`,
    );
    parent = await registerParentAgent(baton);
    root = await baton.registerInlineAgent(
      `async (turn) => {
        const { text } = await turn.call('${parent.slug}', 'Go');
        await turn.progress('Resumed');
        return text;
      }`,
      { agents: [parent.slug] },
    );
  });
  beforeEach(async () => {
    rootTask = await root.sendMessage();
  });

  test('propagates to the root task with its call path', () => {
    expect(rootTask.status).toMatchObject({
      state: 'TASK_STATE_INPUT_REQUIRED',
      message: {
        parts: [{ text: 'Where?' }],
        metadata: { agent: 'child', path: [parent.slug, 'child'] },
      },
    });
  });

  test('cannot be answered directly', async () => {
    const { id: taskId } = await getGrandchildTask(rootTask.id);
    await expect(child.sendMessage('Oslo', { taskId })).rejects.toThrow(/is a child of task/);
  });

  test('receives the answer that is sent to the root task', async () => {
    const taskId = rootTask.id;
    expect(getState(await root.sendMessage('Oslo', { taskId }))).toBe('AUTH_REQUIRED');
    const task = await root.sendMessage('done', { taskId });
    expect(getArtifactTexts(task)).toEqual(['Got Oslo done']);
    expect(getText(task.history.at(-1))).toBe('Resumed');
    expect(await listChildStates(baton, taskId)).toEqual(['COMPLETED']);
  });
});

describe('a suspended root task', () => {
  let root;
  const waitUntilFinished = (taskId) =>
    waitUntil(async () => {
      const task = await root.getTask(taskId);
      return /COMPLETED|FAILED/.test(getState(task)) && task;
    });
  beforeAll(async () => {
    await registerChildAgent(baton, async (turn) => {
      if (turn.input.text === 'ask') await turn.ask('Continue?');
      await turn.emit({ state: 'TASK_STATE_AUTH_REQUIRED' });
      await waitAtBarrier('signed in');
      await turn.progress();
      return ['one', 'two'];
    });
    const parent = await registerParentAgent(baton);
    root = await baton.registerInlineAgent(
      `async (turn) => {
        await turn.artifact('early', 'Early');
        return (await turn.call('${parent.slug}', turn.input.text)).text;
      }`,
      { agents: [parent.slug] },
    );
  });

  test('resumes with its earlier output when the grandchild continues without an answer', async () => {
    const task = await root.sendMessage('auth');
    expect(getState(task)).toBe('AUTH_REQUIRED');
    checkpoints.releaseBarrier('signed in');
    expect(getArtifactTexts(await waitUntilFinished(task.id))).toEqual(['Early', 'Got one\ntwo']);
  });

  test('fails when the grandchild is canceled', async () => {
    const { id } = await root.sendMessage('ask');
    await baton.callAdminApi('POST', `tasks/${(await getGrandchildTask(id)).id}/cancel`);
    expect(getStatusText(await waitUntilFinished(id))).toMatch(/"child" was canceled/);
  });
});

describe('a resumed parent', () => {
  test('replays a rejected call as rejected, so that its retry keeps the same child', async () => {
    await registerChildAgent(baton, async (turn) => (await turn.ask('Continue?')).text);
    await baton.callAdminApi('POST', 'agents/child/disable');
    const parent = await baton.registerInlineAgent(
      async (turn) => {
        const result = await turn.call('child', 'Go').catch(async () => {
          await waitAtBarrier('enabled');
          return turn.call('child', 'Go');
        });
        return result.text;
      },
      { agents: ['child'] },
    );
    const { id } = await parent.submitMessage();
    await checkpoints.waitForCheckpoint('enabled');
    await baton.callAdminApi('POST', 'agents/child/enable');
    checkpoints.releaseBarrier('enabled');
    await parent.waitUntilSettled(id);
    expect(getArtifactTexts(await parent.sendMessage('Yes', { taskId: id }))).toEqual(['Yes']);
    expect(await listChildStates(baton, id)).toEqual(['COMPLETED']);
  });

  test('creates a new child in each turn if it emits its own states', async () => {
    await registerChildAgent(baton, async (turn) => turn.input.text);
    const parent = await baton.registerInlineAgent(
      async (turn) => {
        const { text } = await turn.call('child', turn.latest.text);
        await turn.emit({
          state: 'TASK_STATE_INPUT_REQUIRED',
          message: { messageId: text, role: 'ROLE_AGENT', parts: [{ text }] },
        });
      },
      { agents: ['child'] },
    );
    const { id: taskId } = await parent.sendMessage('one');
    expect(getStatusText(await parent.sendMessage('two', { taskId }))).toBe('two');
  });
});

describe('cancellation of the root task', () => {
  let root;
  beforeAll(async () => {
    await registerChildAgent(baton, async (turn) => {
      if (turn.input.text === 'ask') await turn.ask('Continue?');
      turn.signal.addEventListener('abort', () => recordCheckpoint('aborted'));
      await waitAtBarrier('running');
    });
    const parent = await registerParentAgent(baton);
    root = await baton.registerInlineAgent(
      `(turn) => turn.call('${parent.slug}', turn.input.text)`,
      { agents: [parent.slug] },
    );
  });

  async function waitUntilDescendantsCanceled(rootTaskId) {
    await waitUntilChildCanceled(rootTaskId);
    await waitUntilChildCanceled((await baton.listChildTasks(rootTaskId))[0].id);
  }

  test('propagates to a running grandchild', async () => {
    const { id } = await root.submitMessage('run');
    await checkpoints.waitForCheckpoint('running');
    await root.cancelTask(id);
    await waitUntilDescendantsCanceled(id);
    await checkpoints.waitForCheckpoint('aborted');
    expect(getState(await root.getTask(id))).toBe('CANCELED');
  });

  test('propagates to a suspended grandchild', async () => {
    const { id } = await root.submitMessage('ask');
    await root.waitUntilSettled(id);
    await root.cancelTask(id);
    await waitUntilDescendantsCanceled(id);
    expect(getState(await root.getTask(id))).toBe('CANCELED');
  });
});

describe('failure of a parent', () => {
  test('cancels its running children', async () => {
    await registerChildAgent(baton, async () => waitAtBarrier('orphan'));
    const parent = await baton.registerInlineAgent(
      async (turn) => {
        await Promise.race([turn.call('child', 'Go'), waitAtBarrier('fail')]);
        throw new Error('Simulated failure');
      },
      { agents: ['child'] },
    );
    const { id } = await parent.submitMessage();
    await checkpoints.waitForCheckpoint('orphan');
    checkpoints.releaseBarrier('fail');
    expect(getStatusText(await parent.waitUntilSettled(id))).toBe('Simulated failure');
    await waitUntilChildCanceled(id);
  });
});
