import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { A2aClient, getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { useMcpClientFactory } from '../../support/mcp-servers.js';
import { createToolCallScript, useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const EXAMPLES_DIRECTORY = join(import.meta.dirname, '../../../examples');

const baton = useTestCluster({
  BATON_AGENTS_DIR: undefined,
  BATON_MCP_FILE: join(EXAMPLES_DIRECTORY, 'finance/mcp.json'),
});
const llmProvider = useMockLlmProvider();
const connectMcpClient = useMcpClientFactory();

const financeScript = createToolCallScript(
  ['read_resource', { uri: 'finance://budget-template/web' }],
  ['historical_costs', { kind: 'web' }],
  ['validate_budget', { limit: 100, items: [{ name: 'people', amount: 120 }] }],
  ['return_on_investment', { cost: 100, yearlyGain: 50, years: 3 }],
);
const travelScript = createToolCallScript(
  ['route', { input: 'Paris to Vienna' }],
  ['weather', { input: 'Vienna in July' }],
  ['hotel', { input: 'Vienna' }],
);

beforeAll(async () => {
  const { baseUrl } = llmProvider.addModel((request) => {
    if (request.system.includes('financial analyst')) return financeScript(request);
    if (request.system.includes('trip')) return travelScript(request);
    return `<${/architect|HR|risk|planner|manager/.exec(request.system)}: ${request.userTexts}>`;
  });
  await baton.putResource('models/default', { api: 'openai-chat', baseUrl, model: 'm' });
  for (const name of ['finance', 'travel', 'planning']) {
    const yaml = readFileSync(join(EXAMPLES_DIRECTORY, name, 'baton.yaml'), 'utf8');
    for (const [slug, definition] of Object.entries(parse(yaml, { merge: true }).agents))
      await baton.registerAgent(definition, slug);
  }
});

describe('finance', () => {
  const agent = new A2aClient(baton, 'finance', ADMIN_KEY);
  let template, toolResults;
  beforeAll(async () => {
    const [text] = getArtifactTexts(await agent.sendMessage('A web shop'));
    [template, ...toolResults] = JSON.parse(text);
  });

  test('reads the budget template from its MCP server', () => {
    expect(template).toMatch(/^name,amount\npeople,49563\n/);
  });

  test('calls the tools of its MCP server', () => {
    expect(toolResults.map((text) => JSON.parse(text))).toMatchObject([
      { mean: 76_250 },
      {
        approved: false,
        problems: ['The total is 20 over the limit.', expect.stringMatching(/contingency/)],
      },
      { percent: 50, paybackMonths: 24 },
    ]);
  });
});

describe('travel-planner', () => {
  const agent = new A2aClient(baton, 'travel-planner', ADMIN_KEY);
  let interruptedTask;
  beforeAll(async () => (interruptedTask = await agent.sendMessage('Paris to Vienna in July')));

  test("forwards the hotel agent's input request", () => {
    expect(getStatusText(interruptedTask)).toBe('How many euros a night can you spend in Vienna?');
  });

  test('returns the result of each child agent after the answer', async () => {
    const task = await agent.sendMessage('150', { taskId: interruptedTask.id });
    expect(JSON.parse(getArtifactTexts(task)[0])).toEqual([
      '{"stops":["Paris","Munich","Vienna"],"hours":10}',
      'Vienna has about 22 °C in July.',
      '{"city":"Vienna","kind":"hotel","euros":120}',
    ]);
  });
});

describe('the travel agents', () => {
  const sendMessage = (slug, ...args) => new A2aClient(baton, slug, ADMIN_KEY).sendMessage(...args);

  test.each([
    ['route', 'Paris to Vienna via Berlin', 'Name exactly 2'],
    ['weather', 'A comparison for July', 'Name exactly 1'],
    ['weather', 'Vienna in May and July', 'Name exactly one month'],
    ['weather', 'Maybe Vienna', 'Name exactly one month'],
  ])('%s fails on %j', async (slug, text, expectedError) => {
    expect(getStatusText(await sendMessage(slug, text))).toContain(expectedError);
  });

  test('route starts at the city that follows "from"', async () => {
    const { artifacts } = await sendMessage('route', 'To Munich from Paris');
    expect(artifacts[0].parts[0].data.stops).toEqual(['Paris', 'Munich']);
  });

  test.each(['1,000', '2 nights at 150'])('hotel asks again after the budget %j', async (text) => {
    const { id: taskId } = await sendMessage('hotel', 'Vienna');
    expect(getStatusText(await sendMessage('hotel', text, { taskId }))).toMatch(/^Answer with/);
  });
});

describe('project-planning', () => {
  const agent = new A2aClient(baton, 'project-planning', ADMIN_KEY);
  let task;
  beforeAll(async () => (task = await agent.sendMessage('A web shop')));

  test('passes the analyses to the final report', () => {
    expect(getArtifactTexts(task)[0]).toMatch(
      /^<manager: The request: A web shop\n.*paybackMonths.*\nThe plan: <planner: <architect: A web shop>\n<HR: /s,
    );
  });

  test('chains the steps of the nested risk workflow', () => {
    expect(getArtifactTexts(task)[0]).toMatch(
      /<risk: Plan how.*<risk: Say how.*<risk: Weigh.*<risk: Identify/s,
    );
  });

  test.each([
    { data: { project: 'A web shop' } },
    { raw: btoa('A web shop'), mediaType: 'text/plain' },
  ])('plans a request whose only part is %j', async (part) => {
    const [report] = getArtifactTexts(await agent.sendMessage({ parts: [part] }));
    expect(report).toMatch(/^<manager: The request: \(sent without text\)/);
  });

  test('sums the token usage of its descendants', async () => {
    const { usage } = (await baton.callAdminApi('GET', `tasks/${task.id}`)).body;
    expect(usage).toMatchObject({ own: { inputTokens: 0 }, total: { inputTokens: 10 * 100 } });
  });
});

// The server registers this agent on its first start.
describe('expense-claim', () => {
  const agent = new A2aClient(baton, 'expense-claim', ADMIN_KEY);
  let summaryPart, filePart;
  beforeAll(async () => {
    const raw = Buffer.from('\uFEFFTaxi,23.50\r\n=Café,4.1\r\n').toString('base64');
    const { artifacts } = await agent.sendMessage({ parts: [{ raw, mediaType: 'text/csv' }] });
    [summaryPart, filePart] = artifacts[0].parts;
  });

  test('completes a claim below the limit without approval', () => {
    expect(summaryPart.text).toBe('A claim for 27.6, below the limit for approval.');
  });

  test('returns the claim as CSV with formulas escaped', () => {
    expect(Buffer.from(filePart.raw, 'base64').toString()).toBe(
      'Expense,Amount\r\n"Taxi",23.50\r\n"\'=Café",4.10\r\nTotal,27.60\r\n',
    );
  });

  test.each([
    'Taxi 23,50',
    'Laptop 1,250.00',
    'Laptop 1 250',
    'Hotel 640; Taxi 23.50',
    'Hotel 640 Taxi 23.50',
    'Hotel, Taxi 23.50',
    'Refund -20',
    'Refund - 20',
    'Yacht 9100000000000000123',
    'Expense,Amount',
    '"Taxi",23.50',
    'Total 4.10',
  ])('fails on the line %j and names it', async (line) => {
    const task = await agent.sendMessage(`Coffee 4.10\n${line}`);
    expect(getStatusText(task)).toContain(`The line ${JSON.stringify(line)}`);
  });

  const buildFile = (bytes) => ({ raw: bytes.toString('base64'), filename: 'hotel.csv' });
  test.each([
    ['a data part', { data: { name: 'Hotel', amount: 640 } }, 'not as data'],
    ['a URL file', { url: 'http://127.0.0.1/hotel.csv' }, 'not its URL'],
    ['a UTF-16 file', buildFile(Buffer.from('\uFEFFHotel,640', 'utf16le')), 'UTF-8'],
    ['a Latin-1 file', buildFile(Buffer.from('Hôtel,640', 'latin1')), 'UTF-8'],
  ])('fails on %s beside valid text', async (_, part, expectedError) => {
    const task = await agent.sendMessage({ parts: [{ text: 'Taxi 23.50' }, part] });
    expect(getStatusText(task)).toContain(expectedError);
  });

  test('requests approval of a claim above the limit when called as an MCP tool', async () => {
    const client = await connectMcpClient(baton, ADMIN_KEY);
    const callTool = (input) => client.callTool({ name: 'expense-claim__claim', arguments: input });
    const { text, taskId } = (await callTool({ input: 'Taxi 23.50\nHotel 640' })).structuredContent;
    expect(text).toBe('The claim is for 663.5. Do you approve it?');
    const { content } = await callTool({ input: 'yes', taskId });
    expect(content[0].text).toBe('A claim for 663.5, approved by you.');
  });
});
