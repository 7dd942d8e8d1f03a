import { getArtifactTexts, getStatusText, getText } from '../../support/a2a-client.js';
import { sleep, waitAtBarrier } from '../../support/agent-helpers.js';
import { createToolCallScript, useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { useTestCluster } from '../../support/test-cluster.js';
import {
  getForwardedMessages,
  isForwardedEvent,
  registerChildAgent,
  registerParentAgent,
} from './child-task-helpers.js';

const baton = useTestCluster({ BATON_SLOTS: '2' });
const llmProvider = useMockLlmProvider();

describe('a child call for a client that may access only the parent', () => {
  let child, client, events, parentTask, childTask;
  beforeAll(async () => {
    child = await registerChildAgent(baton, async (turn) => {
      async function* generateChunks() {
        yield 'Once ';
        await waitAtBarrier('second chunk');
        yield 'more';
      }
      await turn.artifact('story', generateChunks());
    });
    const parent = await registerParentAgent(baton);
    // The limit verifies that the child does not count as one of the client's unfinished tasks.
    client = await baton.createClient({ agents: [parent.slug], limits: { unfinishedTasks: 1 } });
    const stream = await parent.withKey(client.key).streamMessage();
    await stream.readUntil(isForwardedEvent);
    baton.checkpoints.releaseBarrier('second chunk');
    events = await stream.readAllEvents();
    parentTask = await parent.withKey(client.key).getTask(events[0].task.id);
    [childTask] = await baton.listChildTasks(parentTask.id);
  });

  test("forwards the child's chunks to the parent's stream", () => {
    expect(getForwardedMessages(events).map(getText).join('')).toBe('Once more');
  });

  test('identifies the source of a forwarded message in its metadata', () => {
    expect(getForwardedMessages(events)[0].metadata).toMatchObject({
      agent: 'child',
      path: ['child'],
      artifact: { name: 'story' },
    });
  });

  test("returns the child's output to the parent", () => {
    expect(getArtifactTexts(parentTask)).toEqual(['Got Once more']);
  });

  test("omits forwarded messages from the parent's history", () => {
    expect(parentTask.history).toHaveLength(1);
  });

  test('attributes the child task to the client', () => {
    expect(childTask).toMatchObject({ agent: 'child', client: client.id, parentId: parentTask.id });
  });

  test('does not give the client access to the child agent', async () => {
    await expect(child.withKey(client.key).getTask(childTask.id)).rejects.toMatchObject({
      status: 403,
    });
  });
});

describe('turn.call', () => {
  test('throws a catchable error if the child fails, rejects its input or times out', async () => {
    await registerChildAgent(
      baton,
      async (turn) =>
        turn.input.text === 'hang' ? waitAtBarrier('never') : Promise.reject(new Error('No rooms')),
      { defaultInputModes: ['text'] },
    );
    const parent = await baton.registerInlineAgent(
      async (turn) => {
        const calls = [
          turn.call('child', 'fail'),
          turn.call('child', { data: 1 }),
          turn.call('child', 'hang', { timeoutMs: 200 }),
        ];
        return (await Promise.allSettled(calls)).map(({ reason }) => reason.message);
      },
      { agents: ['child'] },
    );
    const errorMessages = (await parent.sendMessage()).artifacts[0].parts.map(({ text }) => text);
    expect(errorMessages).toEqual([
      'The agent "child" failed: No rooms',
      expect.stringMatching(/did not accept the call.*accepts only text\/plain/),
      'The agent "child" timed out after 200 ms.',
    ]);
  });

  test("rejects an agent that the parent's definition does not list", async () => {
    await registerChildAgent(baton, () => 'result');
    const parent = await registerParentAgent(baton, { agents: [] });
    expect(getStatusText(await parent.sendMessage())).toMatch(/does not list "child"/);
  });
});

describe('limits', () => {
  test('recursive calls complete within a concurrency limit of 1', async () => {
    // With 2 slots and 1 permit, these calls deadlock unless a waiting parent releases both.
    const countdown = await baton.registerInlineAgent(
      async (turn) => {
        const measureConcurrency = async () => {
          globalThis.activeCount = (globalThis.activeCount ?? 0) + 1;
          globalThis.maxActiveCount = Math.max(
            globalThis.maxActiveCount ?? 0,
            globalThis.activeCount,
          );
          await sleep(5);
          globalThis.activeCount--;
        };
        const remainingDepth = Number(turn.input.text);
        await measureConcurrency();
        if (remainingDepth > 0) await turn.call('countdown', String(remainingDepth - 1));
        await measureConcurrency();
        return String(globalThis.maxActiveCount);
      },
      { agents: ['countdown'], concurrency: 1 },
      'countdown',
    );
    const tasks = await Promise.all(Array.from({ length: 8 }, () => countdown.sendMessage('3')));
    expect(tasks.flatMap(getArtifactTexts)).toEqual(Array(8).fill('1'));
  });

  test('mutual recursion fails at the depth limit without further model requests', async () => {
    const script = createToolCallScript(['p', { input: 'Your turn' }]);
    const { slug: model, requests } = await baton.registerModel(llmProvider, script);
    await baton.registerLlmAgent({ model }, {}, 'pong');
    const ping = await baton.registerLlmAgent({ model, tools: { agents: ['pong'] } }, {}, 'ping');
    await baton.registerLlmAgent({ model, tools: { agents: ['ping'] } }, {}, 'pong');
    expect(getStatusText(await ping.sendMessage())).toMatch(
      /^Calling "pong" would exceed the delegation depth of 8 \(BATON_MAX_DELEGATION_DEPTH\)/,
    );
    expect(requests).toHaveLength(9);
  });
});
