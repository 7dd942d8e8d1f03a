import { once } from 'node:events';
import { createServer } from 'node:http';
import { getState, getStatusText } from '../../support/a2a-client.js';
import { createToolCallScript } from '../../support/mock-llm-provider.js';
import { useLlmFixture } from './llm-fixture.js';

const { baton, registerScriptedAgent } = useLlmFixture({ BATON_WEBHOOK_ALLOW: 'localhost' });

describe('conversation memory', () => {
  const registerAgentWithMemory = () =>
    registerScriptedAgent((_, requestCount) => `Answer ${requestCount}`, {
      memory: { tasks: 2, characters: 100 },
    });

  async function sendConversation(agent, contents) {
    for (const content of contents) await agent.sendMessage(content, { contextId: 'chat' });
  }

  test('includes only the latest memory.tasks tasks', async () => {
    const { agent, requests } = await registerAgentWithMemory();
    await sendConversation(agent, ['one', 'two', 'three', 'four']);
    expect(requests[3].body.messages.slice(1).map(({ content }) => content)).toEqual([
      'two',
      'Answer 2',
      'three',
      'Answer 3',
      'four',
    ]);
  });

  test("excludes another caller's tasks with the same contextId", async () => {
    const { agent, requests } = await registerAgentWithMemory();
    await sendConversation(agent, ['one']);
    await sendConversation(agent.withKey((await baton.createClient()).key), ['other caller']);
    expect(requests[1].userTexts).toEqual(['other caller']);
  });

  test('is truncated at the first task that exceeds memory.characters', async () => {
    const { agent, requests } = await registerAgentWithMemory();
    await sendConversation(agent, ['one', 'x'.repeat(200), 'three']);
    expect(requests[2].userTexts).toEqual(['three']);
  });

  test('replaces a large file with its name instead of evicting earlier tasks', async () => {
    const { agent, requests } = await registerScriptedAgent(['Noted.']);
    const filePart = { raw: btoa('x'.repeat(200_000)), filename: 'a.txt', mediaType: 'text/plain' };
    await sendConversation(agent, ['I am Al', { parts: [filePart] }, 'And?']);
    expect(requests[2].userTexts).toEqual(['I am Al', '[a.txt]', 'And?']);
  });
});

describe('file parts', () => {
  let downloadCount;
  const fileServer = createServer((_, response) =>
    response.setHeader('content-type', 'image/png').end(`PNG ${++downloadCount}`),
  );
  const buildUrlContent = (host, path) => ({
    parts: [{ url: `http://${host}:${fileServer.address().port}${path}` }],
  });
  beforeAll(() => once(fileServer.listen(0, '127.0.0.1'), 'listening'));
  beforeEach(() => {
    downloadCount = 0;
  });
  afterAll(() => fileServer.close().closeAllConnections());

  test('rejects a URL with a private address that is not allowlisted', async () => {
    const { agent, requests } = await registerScriptedAgent(['Seen.']);
    const task = await agent.sendMessage(buildUrlContent('127.0.0.1', '/a.png'));
    expect(getStatusText(task)).toMatch(/was not read: 127.0.0.1 is a private/);
    expect([downloadCount, requests]).toEqual([0, []]);
  });

  test('sends the provider the downloaded content instead of the URL', async () => {
    const { agent, requests } = await registerScriptedAgent(['Seen.']);
    const task = await agent.sendMessage(buildUrlContent('localhost', '/a.png'));
    expect(getState(task)).toBe('COMPLETED');
    expect(requests.map(({ body }) => body.messages[1].content[0].image_url.url)).toEqual([
      `data:image/png;base64,${btoa('PNG 1')}`,
    ]);
  });

  test('does not download a file again on resumption', async () => {
    const script = createToolCallScript(['askCaller', { question: 'Sure?' }]);
    const { agent } = await registerScriptedAgent(script);
    const { id: taskId } = await agent.sendMessage(buildUrlContent('localhost', '/'));
    expect(getState(await agent.sendMessage('Yes', { taskId }))).toBe('COMPLETED');
    expect(downloadCount).toBe(1);
  });

  test('rejects an unsupported media type', async () => {
    const { agent } = await registerScriptedAgent(['Seen.']);
    const parts = [{ raw: 'AAAA', filename: 'a.zip', mediaType: 'application/zip' }];
    expect(getStatusText(await agent.sendMessage({ parts }))).toMatch(/cannot read "a.zip"/);
  });
});
