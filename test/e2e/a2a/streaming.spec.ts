import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { createEventPublisher, sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { assembleArtifactTexts, SseReader, summarizeEvents } from '../../support/sse-reader.js';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster({ BATON_HEARTBEAT_MS: '100' });
const { checkpoints } = baton;
let echoAgent, askingAgent;

beforeAll(async () => {
  echoAgent = await baton.registerModuleAgent('task-echo.mjs');
  askingAgent = await baton.registerInlineAgent(async (turn) => (await turn.ask('?')).text);
});

describe('SendStreamingMessage', () => {
  test('streams the task followed by its updates', async () => {
    const events = await (await echoAgent.streamMessage('hi')).readAllEvents();
    expect(summarizeEvents(events)).toEqual(['task SUBMITTED', 'WORKING', 'chunk hi', 'COMPLETED']);
  });

  test('numbers events consecutively', async () => {
    const stream = await echoAgent.streamMessage('hi');
    await stream.readAllEvents();
    expect(stream.eventIds).toEqual([2, 3, 4, 5]);
  });

  test('streams a direct reply as a single message', async () => {
    const stream = await (await baton.registerModuleAgent('echo.mjs')).streamMessage('hi');
    expect(summarizeEvents(await stream.readAllEvents())).toEqual(['message hi']);
  });

  test('completes the task when the caller disconnects after the last artifact', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      await turn.artifact('a', 'content');
      await waitAtBarrier('disconnected');
    });
    const stream = await agent.streamMessage();
    await stream.readUntil((event) => event.artifactUpdate);
    await stream.close();
    checkpoints.releaseBarrier('disconnected');
    expect(getState(await agent.waitUntilSettled(stream.events[0].task.id))).toBe('COMPLETED');
  });

  test('closes the stream at INPUT_REQUIRED', async () => {
    const events = await (await askingAgent.streamMessage()).readAllEvents();
    expect(summarizeEvents(events)).toEqual(['task SUBMITTED', 'INPUT_REQUIRED']);
  });

  test('keeps the stream open at AUTH_REQUIRED', async () => {
    const agent = await baton.registerInlineAgent(
      async (turn) => (await turn.ask('Sign in', { auth: true })).text,
    );
    const stream = await agent.streamMessage();
    await stream.readUntil((event) => event.statusUpdate);
    await agent.sendMessage('token', { taskId: stream.events[0].task.id });
    expect(summarizeEvents(await stream.readAllEvents()).slice(1)).toEqual([
      'AUTH_REQUIRED',
      'WORKING',
      'chunk token',
      'COMPLETED',
    ]);
  });

  test('delivers every chunk to a stalled reader without blocking the task', async () => {
    const agent = await baton.registerInlineAgent((turn) => {
      const chunks = Array.from({ length: 3000 }, (_, index) => String(index).padEnd(10_000));
      return turn.artifact('large', chunks.values());
    });
    const stream = await agent.streamMessage();
    const { task } = await stream.readEvent();
    const [storedText] = getArtifactTexts(await agent.waitUntilSettled(task.id));
    expect(storedText).toHaveLength(30_000_000);
    // Compared with === so that a failure does not print a 30 MB diff.
    expect(assembleArtifactTexts(await stream.readAllEvents())[0] === storedText).toBe(true);
  });
});

describe('the stream of an idle agent', () => {
  let stream;
  beforeAll(async () => {
    const agent = await baton.registerInlineAgent((turn) =>
      waitAtBarrier('idle').then(() => turn.reply('late reply')),
    );
    stream = await agent.streamMessage();
    await stream.readEvent();
    while (stream.commentCount < 2) await stream.readFrame();
    checkpoints.releaseBarrier('idle');
    await stream.readAllEvents();
  });

  test('disables proxy buffering', () => {
    expect(stream.headers.get('x-accel-buffering')).toBe('no');
  });

  test('carries heartbeat comments', () => {
    expect(stream.commentCount).toBeGreaterThanOrEqual(2);
  });

  test('delivers a late direct reply as the status message of a task', () => {
    expect(summarizeEvents(stream.events)).toEqual(['task SUBMITTED', 'COMPLETED']);
    expect(stream.events[1].statusUpdate.status.message.parts).toEqual([{ text: 'late reply' }]);
  });
});

describe('artifact chunks', () => {
  let events, task;
  beforeAll(async () => {
    const agent = await baton.registerExecutorAgent((context, eventBus) => {
      const publisher = createEventPublisher(context, eventBus);
      publisher.publishChunk('new', 'half \ud83d', true);
      publisher.publishChunk('new', '\ude00 \0', true);
      publisher.publishChunk('replaced', 'A');
      publisher.publishChunk('replaced', 'B', true);
      publisher.publishChunk('replaced', 'C');
      publisher.publishStatus('COMPLETED');
    });
    events = await (await agent.streamMessage()).readAllEvents();
    task = await agent.getTask(events[0].task.id);
  });

  test('extend or replace the streamed artifact according to append', () => {
    expect(assembleArtifactTexts(events)).toEqual(['half 😀 \0', 'C']);
  });

  test('extend or replace the stored artifact according to append', () => {
    expect(getArtifactTexts(task)).toEqual(['half 😀 \0', 'C']);
  });
});

describe('SubscribeToTask', () => {
  test('delivers each event exactly once, whenever the subscription starts', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      async function* generateChunks() {
        for (let index = 0; index < 200; index++) yield await sleep(1, `${index} `);
      }
      await waitAtBarrier('count');
      await turn.artifact('numbers', generateChunks());
    });
    const { id } = await agent.submitMessage();
    const streams = [await agent.subscribeToTask(id)];
    checkpoints.releaseBarrier('count');
    let terminalError;
    while (!terminalError) {
      await agent.subscribeToTask(id).then(
        (stream) => streams.push(stream),
        (error) => (terminalError = error),
      );
    }
    expect(terminalError.code).toBe(-32004);

    const expected = Array.from({ length: 200 }, (_, index) => `${index} `).join('');
    for (const stream of streams) {
      expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual([expected]);
      expect(stream.eventIds).toEqual(
        stream.eventIds.map((_, index) => stream.eventIds[0] + index),
      );
      expect(summarizeEvents(stream.events).at(-1)).toBe('COMPLETED');
    }
  });

  test('streams the next turn of a task in INPUT_REQUIRED', async () => {
    const [{ task }] = await (await askingAgent.streamMessage()).readAllEvents();
    const stream = await askingAgent.subscribeToTask(task.id);
    await askingAgent.sendMessage('yes', { taskId: task.id });
    expect(summarizeEvents(await stream.readAllEvents())).toEqual([
      'task INPUT_REQUIRED',
      'WORKING',
      'chunk yes',
      'COMPLETED',
    ]);
  });

  test.each(['GET', 'POST'])('accepts %s on the REST binding', async (method) => {
    const { id } = await askingAgent.sendMessage();
    const stream = new SseReader(await askingAgent.fetchPath(`tasks/${id}:subscribe`, { method }));
    await askingAgent.cancelTask(id);
    expect(summarizeEvents(await stream.readAllEvents())).toEqual([
      'task INPUT_REQUIRED',
      'CANCELED',
    ]);
    expect(stream.eventIds).toEqual([2, 3]);
  });
});

describe('Last-Event-ID', () => {
  let id;
  beforeAll(async () => {
    ({ id } = await askingAgent.sendMessage());
    await askingAgent.sendMessage('yes', { taskId: id });
  });

  test('resumes a completed task after the given event', async () => {
    const agent = await baton.registerInlineAgent((turn) =>
      turn.artifact('a', ['1', '2', '3'].values()),
    );
    const original = await agent.streamMessage();
    const [{ task }] = await original.readAllEvents();
    const headers = { 'Last-Event-ID': String(original.eventIds[2]) };
    const resumed = await agent.subscribeToTask(task.id, headers);
    const [{ task: snapshot }, ...updates] = await resumed.readAllEvents();
    expect([getState(snapshot), ...getArtifactTexts(snapshot)]).toEqual(['WORKING', '1']);
    expect(updates).toEqual(original.events.slice(3));
    expect(resumed.eventIds).toEqual(original.eventIds.slice(2));
  });

  test("is rejected when it exceeds the task's last event ID", async () => {
    await expect(askingAgent.subscribeToTask(id, { 'Last-Event-ID': '99' })).rejects.toThrow(
      'Last-Event-ID',
    );
  });

  test('continues past an answered input request', async () => {
    const stream = await askingAgent.subscribeToTask(id, { 'Last-Event-ID': '1' });
    expect(summarizeEvents(await stream.readAllEvents())).toEqual([
      'task SUBMITTED',
      'INPUT_REQUIRED',
      'WORKING',
      'chunk yes',
      'COMPLETED',
    ]);
  });

  test('does not mark an answered input request as final in 0.3', async () => {
    const headers = { 'Last-Event-ID': '1', 'A2A-Version': '0.3' };
    const stream = await askingAgent.openStream('tasks/resubscribe', { id }, headers);
    const finalFlags = (await stream.readAllEvents()).map((event) => event.final);
    expect(finalFlags).toEqual([undefined, false, false, undefined, true]);
  });
});
