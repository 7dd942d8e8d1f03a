import { EXACT_JSON_CASES, parseVerbatim } from '../../support/exact-json.js';
import { useMcpClientFactory } from '../../support/mcp-servers.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { callTool, MCP_CLIENT_MODES, postMcpRequest } from './mcp-helpers.js';

const baton = useTestCluster();
const connectMcpClient = useMcpClientFactory();

const skills = [
  {
    id: 'plan',
    name: 'Plan',
    description: 'Plans a trip',
    tags: ['travel'],
    examples: ['Oslo in May'],
    inputModes: ['text'],
  },
  { id: '予約' },
  { id: '予定' },
];

beforeAll(async () => {
  await baton.registerModuleAgent('echo.mjs', {}, 'echo');
  await baton.registerModuleAgent('echo.mjs', { access: 'hidden' }, 'hidden');
  await baton.registerInlineAgent(
    async (turn) => turn.input.message.metadata.skillId,
    { skills },
    'travel',
  );
  await baton.registerInlineAgent(
    async (turn) => `Hello, ${(await turn.ask('Your name?')).text}`,
    {},
    'greeter',
  );
  await baton.registerInlineAgent(
    async () => Promise.reject(new Error('Out of stock')),
    {},
    'failing',
  );
  await baton.registerInlineAgent(
    async (turn) => `${(await turn.ask('Pay 40?')).text}, ${(await turn.ask('Pay 4000?')).text}`,
    {},
    'payer',
  );
  await baton.registerInlineAgent(async (turn) => turn.input.message.parts, {}, 'echo-parts');
});

describe.each(MCP_CLIENT_MODES)('the official client in %s mode', (mode) => {
  const connectWithKey = (key) => connectMcpClient(baton, key, { mode });
  let client;

  describe('discovery', () => {
    let restrictedKey;
    beforeAll(async () => {
      restrictedKey = (await baton.createClient({ agents: ['echo', 'travel'] })).key;
    });
    beforeEach(async () => {
      client = await connectWithKey(restrictedKey);
    });

    test('negotiates the protocol era', () => {
      expect(client.getProtocolEra()).toBe(mode === 'auto' ? 'modern' : 'legacy');
    });

    test('lists a tool for each skill of the accessible agents', async () => {
      const hashedName = expect.stringMatching(/^travel___\w+$/);
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
        'echo',
        'travel__plan',
        hashedName,
        hashedName,
        'getTask',
        'cancelTask',
      ]);
    });

    test('describes a tool from its skill', async () => {
      expect((await client.listTools()).tools[1]).toMatchObject({
        description:
          'travel: Plan\nPlans a trip\nTags: travel\nExamples: Oslo in May\nTakes: text/plain',
        inputSchema: { required: ['input'], properties: { input: { type: 'string' } } },
      });
    });

    test('routes each tool to its skill', async () => {
      const { tools } = await client.listTools();
      for (const [index, { id }] of skills.entries()) {
        const { content } = await callTool(client, tools[index + 1].name, { input: 'x' });
        expect(content).toEqual([{ type: 'text', text: id }]);
      }
    });

    test.each([
      ['a hidden', 'hidden'],
      ['an inaccessible', 'greeter'],
      ['an unregistered', 'none'],
    ])('reports %s agent as an unknown tool', async (_, name) => {
      await expect(callTool(client, name, { input: 'x' })).rejects.toThrow(
        `There is no tool "${name}"`,
      );
    });

    test('lists a resource for each accessible agent', async () => {
      const { resources } = await client.listResources();
      expect(resources.map(({ name }) => name)).toEqual(['echo', 'travel']);
    });

    test('reads an agent card as a resource', async () => {
      const { uri } = (await client.listResources()).resources[1];
      const { contents } = await client.readResource({ uri });
      expect(JSON.parse(contents[0].text).skills).toHaveLength(3);
    });

    test('cannot read the card of a hidden agent', async () => {
      const uri = (await client.listResources()).resources[1].uri.replace('travel', 'hidden');
      await expect(client.readResource({ uri })).rejects.toThrow(/not found/i);
    });
  });

  describe('a tool call', () => {
    beforeEach(async () => {
      client = await connectWithKey(ADMIN_KEY);
    });

    test('converts every kind of part in both directions', async () => {
      const files = [
        { base64: 'AAEC', mediaType: 'image/png' },
        { base64: 'AAED', mediaType: 'application/pdf', filename: 'a b.pdf' },
        { url: 'https://files.example/a.csv', filename: 'a.csv' },
      ];
      const result = await callTool(client, 'echo-parts', { input: 'Hi', data: { n: 1 }, files });
      expect(result).toMatchObject({
        content: [
          { type: 'text', text: 'Hi' },
          { type: 'text', text: '{"n":1}' },
          { type: 'image', data: 'AAEC', mimeType: 'image/png' },
          {
            type: 'resource',
            resource: { blob: 'AAED', uri: expect.stringMatching(/a%20b.pdf$/) },
          },
          { type: 'resource_link', uri: files[2].url },
        ],
        structuredContent: { state: 'completed', text: 'Hi', data: [{ n: 1 }] },
      });
    });

    test.each(EXACT_JSON_CASES)('passes on %s in data', async (_, json) => {
      const result = await callTool(client, 'echo-parts', { input: '', data: parseVerbatim(json) });
      expect(result.content).toEqual([{ type: 'text', text: json }]);
    });

    test('returns a task failure as a tool error', async () => {
      expect(await callTool(client, 'failing', { input: 'x' })).toMatchObject({
        isError: true,
        content: [{ text: 'Out of stock' }],
      });
    });

    test('returns invalid arguments as a tool error', async () => {
      expect(await callTool(client, 'echo', {})).toMatchObject({
        isError: true,
        content: [{ text: 'input: is required' }],
      });
    });
  });

  describe('an input request', () => {
    let result, taskId;
    beforeEach(async () => {
      client = await connectWithKey(ADMIN_KEY);
      result = await callTool(client, 'greeter', { input: 'Hi' });
      ({ taskId } = result.structuredContent);
    });

    test('is returned with the task ID', () => {
      expect(result.content.map(({ text }) => text)).toEqual([
        'Your name?',
        expect.stringContaining(taskId),
      ]);
    });

    test('can be answered only by the caller that created the task', async () => {
      const otherClient = await connectWithKey((await baton.createClient()).key);
      for (const name of ['greeter', 'getTask', 'cancelTask']) {
        const input = { input: 'Eve', agent: 'greeter', taskId };
        expect((await callTool(otherClient, name, input)).content[0].text).toMatch(/not found/);
      }
      expect((await callTool(client, 'greeter', { input: 'Ada', taskId })).content).toEqual([
        { type: 'text', text: 'Hello, Ada' },
      ]);
    });
  });

  describe('a second question', () => {
    let taskId, firstQuestionId, secondQuestion;
    const sendAnswer = (input, inReplyTo) =>
      callTool(client, 'payer', { input, taskId, inReplyTo });
    beforeEach(async () => {
      client = await connectWithKey(ADMIN_KEY);
      const { structuredContent } = await callTool(client, 'payer', { input: 'Hi' });
      ({ taskId, questionId: firstQuestionId } = structuredContent);
      secondQuestion = (await sendAnswer('yes')).structuredContent;
    });

    test('tells the model to pass its ID back', () => {
      expect(secondQuestion.next).toContain(`inReplyTo "${secondQuestion.questionId}"`);
    });

    test('accepts an answer with its ID', async () => {
      const { structuredContent } = await sendAnswer('no', secondQuestion.questionId);
      expect(structuredContent).toMatchObject({ state: 'completed', text: 'yes, no' });
    });

    test.each([
      ['without inReplyTo', () => undefined],
      ['to the first question', () => firstQuestionId],
    ])('is shown again after an answer %s', async (_, getInReplyTo) => {
      expect(await sendAnswer('yes', getInReplyTo())).toMatchObject({
        isError: true,
        structuredContent: {
          text: 'Pay 4000?',
          questionId: secondQuestion.questionId,
          next: expect.stringContaining('was not accepted'),
        },
      });
    });

    test('cannot be answered without taskId', async () => {
      const input = { input: 'yes', inReplyTo: secondQuestion.questionId };
      expect((await callTool(client, 'payer', input)).content[0].text).toMatch(/^taskId: /);
    });
  });
});

test.each(EXACT_JSON_CASES)('structured content keeps %s', async (_, json) => {
  const params = { name: 'echo-parts', arguments: { input: '', data: parseVerbatim(json) } };
  const headers = { 'x-api-key': ADMIN_KEY };
  const response = await postMcpRequest(baton, { method: 'tools/call', params }, headers);
  expect(await response.text()).toContain(`"data":[${json}]`);
});

describe('access control', () => {
  test.each([
    ['no API key', {}, 401],
    ['an invalid API key', { 'x-api-key': 'wrong' }, 401],
    ['a foreign Origin', { 'x-api-key': ADMIN_KEY, origin: 'https://other.example' }, 403],
  ])('rejects a request with %s', async (_, headers, expectedStatus) => {
    const response = await postMcpRequest(baton, { method: 'tools/list' }, headers);
    expect(response.status).toBe(expectedStatus);
  });

  describe('with a public agent', () => {
    beforeAll(() => baton.registerModuleAgent('echo.mjs', { access: 'public' }, 'public-echo'));
    afterAll(() => baton.callAdminApi('DELETE', 'agents/public-echo'));

    test('lists only that agent to an anonymous client', async () => {
      const { tools } = await (await connectMcpClient(baton)).listTools();
      expect(tools.map(({ name }) => name)).toEqual(['public-echo', 'getTask', 'cancelTask']);
    });

    test('rejects an anonymous call to another agent', async () => {
      const client = await connectMcpClient(baton);
      await expect(callTool(client, 'echo', { input: 'x' })).rejects.toThrow('There is no tool');
    });
  });
});
