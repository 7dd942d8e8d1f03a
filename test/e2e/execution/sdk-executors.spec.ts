import { getArtifactTexts, getState, getStatusText, getText } from '../../support/a2a-client.js';
import {
  createEventPublisher,
  recordCheckpoint,
  waitAtBarrier,
} from '../../support/agent-helpers.js';
import { summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();
const { checkpoints } = baton;

describe('a two-turn task of an SDK executor', () => {
  let secondTurnEvents, task;
  beforeAll(async () => {
    const agent = await baton.registerExecutorAgent((context, eventBus) => {
      const publisher = createEventPublisher(context, eventBus);
      publisher.publishTask();
      if (!context.task) {
        publisher.publishChunk('first', 'early');
        return publisher.publishStatus('INPUT_REQUIRED', 'Which?');
      }
      publisher.publishChunk('second', `${context.task.history.length} messages`);
      publisher.publishStatus('COMPLETED');
    });
    const { id: taskId } = await agent.sendMessage('go');
    secondTurnEvents = await (await agent.streamMessage('this', { taskId })).readAllEvents();
    task = await agent.getTask(taskId);
  });

  test('resumes with the task history in the request context', () => {
    expect(summarizeEvents(secondTurnEvents)).toEqual([
      'task WORKING',
      'chunk 3 messages',
      'COMPLETED',
    ]);
  });

  test('keeps the artifacts of both turns', () => {
    expect(getArtifactTexts(task)).toEqual(['early', '3 messages']);
  });

  test('keeps the messages of both turns', () => {
    expect(task.history.map(getText)).toEqual(['go', 'Which?', 'this']);
  });
});

describe('the outcome of an SDK executor', () => {
  test('is a direct reply if it publishes a message', async () => {
    const agent = await baton.registerExecutorAgent((context, eventBus) =>
      createEventPublisher(context, eventBus).publishMessage('hi'),
    );
    const events = await (await agent.streamMessage()).readAllEvents();
    expect(summarizeEvents(events)).toEqual(['message hi']);
  });

  test('is the terminal state of the task that it publishes', async () => {
    const agent = await baton.registerExecutorAgent((context, eventBus) =>
      createEventPublisher(context, eventBus).publishTask('REJECTED'),
    );
    expect(getState(await agent.sendMessage())).toBe('REJECTED');
  });

  test('is a failure if it returns without a final state', async () => {
    const agent = await baton.registerExecutorAgent((context, eventBus) =>
      createEventPublisher(context, eventBus).publishTask('WORKING'),
    );
    expect(getStatusText(await agent.sendMessage())).toContain(
      'without giving the task a final state',
    );
  });

  test('is a failure with the error message if it throws', async () => {
    const agent = await baton.registerExecutorAgent(() => {
      throw new Error('Simulated failure');
    });
    expect(getStatusText(await agent.sendMessage())).toBe('Simulated failure');
  });

  test('is a failure after a timeout, although its cancelTask publishes CANCELED', async () => {
    const agent = await baton.registerExecutorAgent(
      () => waitAtBarrier('never'),
      { timeoutMs: 100 },
      async (taskId, eventBus) => {
        createEventPublisher({ taskId }, eventBus).publishStatus('CANCELED');
        await recordCheckpoint('cancelTask called');
      },
    );
    const { id } = await agent.sendMessage();
    await checkpoints.waitForCheckpoint('cancelTask called');
    expect(getState(await agent.getTask(id))).toBe('FAILED');
  });
});

describe('an SDK executor that keeps running in AUTH_REQUIRED', () => {
  test('can complete the task without another message', async () => {
    const agent = await baton.registerExecutorAgent(async (context, eventBus) => {
      const publisher = createEventPublisher(context, eventBus);
      publisher.publishStatus('AUTH_REQUIRED', 'Approve it on your phone');
      await waitAtBarrier('approved');
      publisher.publishStatus('COMPLETED');
    });
    const task = await agent.sendMessage();
    expect(getState(task)).toBe('AUTH_REQUIRED');
    const stream = await agent.subscribeToTask(task.id);
    checkpoints.releaseBarrier('approved');
    expect(summarizeEvents(await stream.readAllEvents())).toEqual([
      'task AUTH_REQUIRED',
      'COMPLETED',
    ]);
  });

  test('is not canceled when a message starts its next run', async () => {
    const agent = await baton.registerExecutorAgent(
      async (context, eventBus) => {
        const publisher = createEventPublisher(context, eventBus);
        if (globalThis.canceledTaskIds?.has(context.taskId))
          return publisher.publishStatus('CANCELED');
        if (context.task) return publisher.publishStatus('COMPLETED');
        publisher.publishStatus('AUTH_REQUIRED');
        await waitAtBarrier('signing in');
      },
      { concurrency: 1 },
      (taskId) => (globalThis.canceledTaskIds = new Set([taskId])),
    );
    const { id: taskId } = await agent.sendMessage();
    expect(getState(await agent.sendMessage('done', { taskId }))).toBe('COMPLETED');
  });
});
