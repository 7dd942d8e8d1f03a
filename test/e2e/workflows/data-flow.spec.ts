import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { assembleArtifactTexts } from '../../support/sse-reader.js';
import { buildStep, summarizeStages, useWorkflowCluster } from './workflow-helpers.js';

const baton = useWorkflowCluster();
const { checkpoints } = baton;

const getStatusMessages = (events) =>
  events.flatMap((event) => event.statusUpdate?.status.message ?? []);

describe('parallel steps with a join', () => {
  let workflow, forwardedMessage, events;
  beforeAll(async () => {
    const joinStep = buildStep('join', {
      agent: 'echo-parts',
      needs: ['barrier-a', 'barrier-b'],
      input: '{{ steps.barrier-a.text }}+{{ steps.barrier-b.text }}+{{ input.text }}',
    });
    workflow = await baton.registerWorkflowAgent(
      [joinStep, buildStep('barrier-a'), buildStep('barrier-b')],
      ['join', 'barrier-b'],
    );
    // The input contains template syntax, which must not be evaluated.
    const stream = await workflow.streamMessage('{{ steps }} {% raw %}');
    await checkpoints.waitForCheckpoint('barrier-a');
    await checkpoints.waitForCheckpoint('barrier-b');
    checkpoints.releaseBarrier('barrier-b');
    [forwardedMessage] = getStatusMessages([
      await stream.readUntil((event) => getStatusMessages([event])[0]?.metadata.via),
    ]);
    await stream.readUntil(
      (event) => summarizeStages(getStatusMessages([event]))[0] === 'barrier-b completed',
    );
    checkpoints.releaseBarrier('barrier-a');
    events = await stream.readAllEvents();
  });

  test("forward a step's output with the step ID as its path", () => {
    expect(forwardedMessage.metadata).toMatchObject({ agent: 'checkpoint', path: ['barrier-b'] });
  });

  test('report their stages in execution order', () => {
    expect(summarizeStages(getStatusMessages(events))).toEqual([
      'barrier-a started',
      'barrier-b started',
      'barrier-b completed',
      'barrier-a completed',
      'join started',
      'join completed',
    ]);
  });

  test('describe a completed stage in the message metadata', () => {
    expect(getStatusMessages(events).at(-1).metadata.stage).toEqual({
      id: 'join',
      agent: 'echo-parts',
      state: 'completed',
      ms: expect.any(Number),
    });
  });

  test('produce one artifact for each output step', async () => {
    expect((await workflow.getTask(events[0].task.id)).artifacts).toMatchObject([
      {
        name: 'join',
        metadata: { agent: 'echo-parts' },
        parts: [{ text: 'barrier-a+barrier-b+{{ steps }} {% raw %}' }],
      },
      { name: 'barrier-b', metadata: { agent: 'checkpoint' } },
    ]);
  });
});

describe('a single output step', () => {
  test('streams its artifact through a nested workflow', async () => {
    const streamingAgent = await baton.registerInlineAgent(async (turn) => {
      async function* generateChunks() {
        yield 'Once ';
        await waitAtBarrier('second chunk');
        yield 'more';
      }
      return turn.artifact('story', generateChunks());
    });
    const inner = await baton.registerWorkflowAgent([{ id: 'stream', agent: streamingAgent.slug }]);
    const outer = await baton.registerWorkflowAgent([{ id: 'inner', agent: inner.slug }]);
    const stream = await outer.streamMessage();
    await stream.readUntil((event) => event.artifactUpdate);
    checkpoints.releaseBarrier('second chunk');
    expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual(['Once more']);
    const paths = getStatusMessages(stream.events).map(({ metadata }) => metadata.path?.join());
    expect(paths).toContain('inner');
  });

  test('converts a direct reply to an artifact', async () => {
    const echo = await baton.registerModuleAgent('echo.mjs');
    const workflow = await baton.registerWorkflowAgent([{ id: 'a', agent: echo.slug }]);
    const task = await workflow.sendMessage('Hi');
    expect(getArtifactTexts(task)).toEqual([expect.stringContaining('Hi')]);
  });
});

describe('conditional steps', () => {
  let workflow;
  const runWorkflow = async (data) =>
    getArtifactTexts(await workflow.sendMessage({ parts: [{ data }] }));
  beforeAll(async () => {
    workflow = await baton.registerWorkflowAgent(
      [
        { id: 'finance', agent: 'echo-parts' },
        buildStep('yes', { needs: ['finance'], when: 'steps.finance.data.approved' }),
        buildStep('no', { needs: ['finance'], when: 'steps.finance.data.approved == false' }),
        buildStep('after-yes', { needs: ['yes'] }),
        buildStep('join', {
          needs: ['after-yes', 'no'],
          input: '{{ steps.yes.state }} {{ steps.finance.data }}',
        }),
      ],
      ['after-yes', 'no', 'join'],
    );
  });

  test('run only the branch whose condition is true before the join', async () => {
    const outputs = await runWorkflow({ approved: true });
    expect(outputs).toEqual(['after-yes', 'completed {"approved":true}']);
  });

  test('skip a step whose only dependency was skipped', async () => {
    expect(await runWorkflow({ approved: false })).toEqual(['no', 'skipped {"approved":false}']);
  });

  test('skip a join whose dependencies were all skipped', async () => {
    expect(await runWorkflow({})).toEqual([]);
  });
});

describe('a payment that needs approval above a limit', () => {
  let workflow;
  const sendData = (data) => workflow.sendMessage({ parts: [{ data }] });
  beforeAll(async () => {
    workflow = await baton.registerWorkflowAgent([
      { id: 'read', agent: 'echo-parts' },
      {
        id: 'approve',
        needs: ['read'],
        when: 'steps.read.data.amount > 500',
        approval: 'Pay {{ steps.read.data.amount }} to {{ input.data.payee }}?',
      },
      buildStep('pay', {
        needs: ['read', 'approve'],
        input: 'Pay {{ input.data.payee }}{{ steps.approve.data.comment }}',
      }),
    ]);
  });

  test('requests approval of a decimal string above the limit', async () => {
    const task = await sendData({ amount: '1250.00', payee: 'Ada' });
    expect(getStatusText(task)).toBe('Pay 1250.00 to Ada?');
  });

  test('renders the fields of the skipped approval as empty', async () => {
    expect(getArtifactTexts(await sendData({ amount: 20, payee: 'Bob' }))).toEqual(['Pay Bob']);
  });

  test('fails without paying if the amount is not a number', async () => {
    expect(getStatusText(await sendData({ amount: '1,250.00', payee: 'Eve' }))).toBe(
      'The step "approve" failed. Its template failed: steps.read.data.amount > 500 requires two numbers or two ISO dates, but steps.read.data.amount is a non-numeric string and 500 is a number',
    );
    expect(checkpoints.getHitCount('Pay Eve')).toBe(0);
  });

  test.each([
    ['approve', 600],
    ['pay', 20],
  ])('fails the step %j if it prints a missing value', async (stepId, amount) => {
    expect(getStatusText(await sendData({ amount, Payee: 'Ada' }))).toContain(
      `The step "${stepId}" failed. Its template failed: input.data.payee is missing`,
    );
  });
});

describe.each([
  ['data', { data: { n: 1 } }],
  ['a file', { raw: 'AAEC', filename: 'a.bin', mediaType: 'image/png' }],
])('a message with only %s', (_, part) => {
  const runWorkflow = async (fields) => {
    const workflow = await baton.registerWorkflowAgent([
      { id: 'a', agent: 'echo-parts', ...fields },
    ]);
    return workflow.sendMessage({ parts: [part] });
  };

  test('reaches a step without an input template', async () => {
    expect((await runWorkflow({})).artifacts[0].parts).toEqual([part]);
  });

  test('fails a step that prints its text', async () => {
    const task = await runWorkflow({ input: 'Pay {{ input.text }}' });
    expect(getStatusText(task)).toContain('input.text is missing');
  });
});

describe('step input', () => {
  const parts = [
    { text: 'NUL \0 \ud83d' },
    { data: { n: [1] } },
    { raw: 'AAEC', filename: 'a.bin', mediaType: 'image/png' },
  ];
  let artifacts;
  beforeAll(async () => {
    const workflow = await baton.registerWorkflowAgent(
      [
        { id: 'a', agent: 'echo-parts' },
        { id: 'b', agent: 'echo-parts', needs: ['a'] },
        {
          id: 'c',
          agent: 'echo-parts',
          needs: ['b'],
          input: '{{ steps.a.files[0].filename }}',
          attach: ['a'],
        },
      ],
      ['b', 'c'],
    );
    ({ artifacts } = await workflow.sendMessage({ parts }));
    expect(artifacts).toHaveLength(2);
  });

  test("defaults to the dependency's parts, unmodified", () => {
    expect(artifacts[0].parts).toEqual(parts);
  });

  test('includes the non-text parts of the steps in attach', () => {
    expect(artifacts[1].parts).toEqual([{ text: 'a.bin' }, ...parts.slice(1)]);
  });
});

describe('a forEach step', () => {
  let initialChildTasks, task;
  beforeAll(async () => {
    const workflow = await baton.registerWorkflowAgent([
      buildStep('loop', {
        forEach: 'input.text | split: ","',
        parallel: 2,
        input: 'barrier {{ index }} {{ item }}',
      }),
      buildStep('join', {
        agent: 'echo-parts',
        needs: ['loop'],
        input: '{{ steps.loop.items | map: "text" | join: "|" }}',
      }),
    ]);
    const { id } = await workflow.submitMessage('x,y,z');
    await checkpoints.waitForCheckpoint('barrier 0 x');
    await checkpoints.waitForCheckpoint('barrier 1 y');
    initialChildTasks = await baton.listChildTasks(id);
    for (const name of ['barrier 1 y', 'barrier 2 z', 'barrier 0 x']) {
      await checkpoints.waitForCheckpoint(name);
      checkpoints.releaseBarrier(name);
    }
    task = await workflow.waitUntilSettled(id);
  });

  test('runs no more items concurrently than parallel allows', () => {
    expect(initialChildTasks).toHaveLength(2);
  });

  test('returns its results in input order', () => {
    expect(getArtifactTexts(task)).toEqual(['barrier 0 x|barrier 1 y|barrier 2 z']);
  });

  test('fails if its expression is not a list', async () => {
    const workflow = await baton.registerWorkflowAgent([
      buildStep('loop', { forEach: 'input.data' }),
    ]);
    expect(getStatusText(await workflow.sendMessage())).toMatch(
      /"loop" failed. Its forEach must give a list/,
    );
  });
});

describe('concurrent workflows', () => {
  test('complete when they outnumber the worker slots', async () => {
    const workflow = await baton.registerWorkflowAgent([
      { id: 'a', agent: 'echo-parts' },
      { id: 'b', agent: 'echo-parts' },
      { id: 'c', agent: 'echo-parts', needs: ['a', 'b'] },
    ]);
    const texts = Array.from({ length: 60 }, (_, index) => `${index};`);
    const tasks = await Promise.all(texts.map((text) => workflow.sendMessage(text)));
    expect(tasks.flatMap(getArtifactTexts)).toEqual(texts.map((text) => text + text));
  });
});
