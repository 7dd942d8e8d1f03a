import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { RetryableError } from '../../../src/index.js';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { signIn, useBrowser } from '../../support/browser.js';
import { createToolCallScript, useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { ADMIN_KEY, QUEUE_BACKENDS, useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { clickButton, clickLink, getRegion, waitForHeading } from './page-actions.js';

const baton = useTestCluster();
const openPage = useBrowser();
const llmProvider = useMockLlmProvider();
const receiver = useWebhookReceiver();

const openConsole = (path, key = ADMIN_KEY) => openPage(`${baton.url}/console/${path}`, key);

async function sendChatMessage(page, text) {
  await page.getByLabel('Message').fill(text);
  await page.getByRole('button', { name: /^(Send|Answer)$/ }).click();
}

describe('the playground', () => {
  describe('when its question was answered elsewhere', () => {
    let agent, page, taskId;
    beforeAll(async () => {
      agent = await baton.registerInlineAgent(async (turn) => {
        const answers = [await turn.ask('Pay 40?'), await turn.ask('Pay 4000?')];
        return answers.map(({ text }) => text).join();
      });
    });
    beforeEach(async () => {
      page = await openConsole(`playground/${agent.slug}`);
      await sendChatMessage(page, 'Hi');
      await page.getByText('Pay 40?').waitFor();
      taskId = await page.getByRole('log').getByRole('link').getAttribute('title');
      await agent.withKey(ADMIN_KEY).sendMessage('first', { taskId });
    });

    test('shows the open question, and sends the next answer to it', async () => {
      await sendChatMessage(page, 'stale');
      await page.getByRole('alert').getByText('no longer open').waitFor();
      await page.getByText('Pay 4000?').waitFor();
      await sendChatMessage(page, 'second');
      await page.getByText('first,second').waitFor();
    });

    test('starts a new task with the next message if the task has ended', async () => {
      await agent.withKey(ADMIN_KEY).sendMessage('second', { taskId });
      await sendChatMessage(page, 'stale');
      await page.getByRole('alert').waitFor();
      await sendChatMessage(page, 'Hi');
      await page.getByText('Pay 40?').nth(1).waitFor();
    });
  });

  test('runs a streamed multi-turn task from file upload to file download', async () => {
    const agent = await baton.registerInlineAgent(async (turn) => {
      const { text } = await turn.ask(`Which word for ${turn.input.files[0].bytes}?`);
      async function* generateChunks() {
        yield '**Once** ';
        await waitAtBarrier('playground');
        yield text;
      }
      await turn.artifact('story', generateChunks());
      return { raw: Buffer.from('é'), filename: 'out.txt', mediaType: 'text/plain' };
    });
    const page = await openConsole(`playground/${agent.slug}`);
    const file = { name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('Größe') };
    await page.getByLabel('Attach files').setInputFiles(file);
    await page.getByRole('button', { name: 'Remove a.txt' }).waitFor();
    await clickButton(page, 'Send');
    await page.getByText('Which word for Größe?').waitFor();

    await page.getByLabel('Message').fill('more');
    await page.keyboard.press('Enter');
    await page.locator('strong', { hasText: 'Once' }).waitFor();
    baton.checkpoints.releaseBarrier('playground');
    await page.getByText('Once more').waitFor();

    const [download] = await Promise.all([
      page.waitForEvent('download'),
      clickButton(page, 'Download out.txt'),
    ]);
    expect(await readFile(await download.path(), 'utf8')).toBe('é');
  });
});

describe('the page of a failed workflow task', () => {
  let taskId, operatorKey;
  const openTask = (id) => openConsole(`tasks/${id}`, operatorKey);
  const getStep = (page, name) => page.getByRole('group', { name });

  beforeAll(async () => {
    await baton.registerModuleAgent('echo.mjs', {}, 'echo');
    const script = createToolCallScript(['echo', { input: 'ping' }]);
    const { slug: model } = await baton.registerModel(llmProvider, script);
    const llmAgent = await baton.registerLlmAgent({ model, tools: { agents: ['echo'] } });
    // Fails both attempts of its first task, and blocks in every later task.
    const failingAgent = await baton.registerInlineAgent(
      async () => {
        if ((await recordCheckpoint('attempt')) <= 2)
          throw new RetryableError('The ledger is locked');
        await waitAtBarrier('never released');
      },
      { attempts: 2, backoffMs: 1 },
    );
    const steps = [
      { id: 'draft', agent: llmAgent.slug },
      { id: 'book', agent: failingAgent.slug, needs: ['draft'] },
    ];
    const workflow = await baton.registerWorkflowAgent(steps, undefined, {}, 'booking');
    taskId = (await workflow.sendMessage()).id;
    operatorKey = (await baton.createClient({ role: 'operator' })).key;
  });

  test('is reachable from the overview', async () => {
    const page = await openConsole('', operatorKey);
    await clickLink(getRegion(page, 'Needs attention'), 'booking');
    await clickLink(page, taskId.slice(-8));
    await page
      .getByText(/The step "book" failed.*ledger is locked/)
      .first()
      .waitFor();
  });

  test("links from the graph to the details of a step's task", async () => {
    const page = await openTask(taskId);
    await clickLink(getStep(page, 'draft completed'), 'draft');
    await getRegion(page, 'Tool calls').locator('summary').click();
    await getRegion(page, 'Tool calls')
      .getByText(/"parts".*ping/)
      .waitFor();
    expect(await getRegion(page, 'Details').textContent()).toContain('200 in, 20 out');
  });

  test('links to the attempt history of a child task', async () => {
    const page = await openTask(taskId);
    await clickLink(getRegion(page, 'Child tasks'), 'book');
    await getRegion(page, 'History').getByText('attempt 2').waitFor();
    expect(await getRegion(page, 'History').textContent()).toMatch(
      /The attempt failed.*ledger is locked/,
    );
  });

  test('follows a retry of the task until the operator cancels it', async () => {
    const page = await openTask(taskId);
    await clickButton(page, 'Retry as a new task');
    await clickButton(page.getByRole('dialog'), 'Retry as a new task');
    await getStep(page, 'book working').waitFor();
    await getStep(page, 'draft completed').waitFor();
    await clickButton(page, 'Cancel task');
    await clickButton(page.getByRole('dialog'), 'Cancel task');
    await getStep(page, 'book canceled').waitFor();
  });
});

describe('retrying a task', () => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => {
      const count = await turn.step('pay', () => recordCheckpoint(`pay ${turn.input.text}`));
      if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Simulated failure');
      return `Payment ${count}`;
    });
  });

  const waitForTaskPage = (page, id) => waitForHeading(page, `Task ${id.slice(-8)}`);
  const retryTask = async (id) => (await baton.callAdminApi('POST', `tasks/${id}/retry`)).body.id;

  async function openRetryDialog() {
    const { id } = await agent.sendMessage(randomUUID());
    const page = await openConsole(`tasks/${id}`);
    await clickButton(page, 'Retry as a new task');
    const retryButton = page.getByRole('dialog').getByRole('button', { name: 'Retry' });
    return { id, page, retryButton };
  }

  test('keeps finished steps by default', async () => {
    const { page, retryButton } = await openRetryDialog();
    await retryButton.click();
    await page.getByText('Payment 1').waitFor();
  });

  test('repeats finished steps from the start on request', async () => {
    const { page, retryButton } = await openRetryDialog();
    await page.getByLabel('Retry from the start').check();
    await retryButton.click();
    await page.getByText('Payment 2').waitFor();
  });

  test('sends one request for a double click', async () => {
    const { page, retryButton } = await openRetryDialog();
    await retryButton.evaluate((button) => [button.click(), button.click()]);
    await page.getByText('Payment 1').waitFor();
    const requests = await page.requests();
    expect(requests.filter((request) => request.url().endsWith('/retry'))).toHaveLength(1);
  });

  test('links the task and its retry to each other', async () => {
    const { id } = await agent.sendMessage(randomUUID());
    const retryId = await retryTask(id);
    const page = await openConsole(`tasks/${retryId}`);
    await clickLink(getRegion(page, 'Details'), id.slice(-8));
    await waitForTaskPage(page, id);
    await clickLink(getRegion(page, 'Details'), retryId.slice(-8));
    await waitForTaskPage(page, retryId);
  });

  test('replaces the button with a link once another operator has retried the task', async () => {
    const { id, page, retryButton } = await openRetryDialog();
    const retryId = await retryTask(id);
    await retryButton.click();
    await page.getByRole('alert').getByText(retryId).waitFor();
    await clickButton(page, 'Close');
    await clickLink(page, 'Open its retry');
    await waitForTaskPage(page, retryId);
  });

  test('links from a nested child to its root', async () => {
    const inner = await baton.registerWorkflowAgent([{ id: 'pay', agent: agent.slug }]);
    const outer = await baton.registerWorkflowAgent([{ id: 'inner', agent: inner.slug }]);
    const { id } = await outer.sendMessage(randomUUID());
    const [child] = await baton.listChildTasks(id);
    const [grandchild] = await baton.listChildTasks(child.id);
    const page = await openConsole(`tasks/${grandchild.id}`);
    await clickLink(page, 'Open its root task to retry');
    await waitForTaskPage(page, id);
  });
});

describe("a task's history", () => {
  test('merges consecutive load failures into one entry with their reason', async () => {
    const { id } = await (await baton.registerInlineAgent(async () => 'Done')).sendMessage();
    await baton.runSql(
      `INSERT INTO task_handovers (task_id, epoch, kind, node, reason)
       SELECT $1, n, (ARRAY['claimed', 'load-failed'])[n % 2 + 1], 'worker-1',
         (ARRAY[NULL, '"Cannot find package left-pad"'])[n % 2 + 1]
       FROM generate_series(100, 179) n`,
      [id],
    );
    const history = getRegion(await openConsole(`tasks/${id}`), 'History');
    await history.getByText('Cannot find package left-pad').waitFor();
    expect(await history.textContent()).toContain('The agent failed to load, 40 times');
    expect(await history.getByRole('listitem').count()).toBeLessThan(10);
  });
});

describe('an integer beyond 2^53', () => {
  const LARGE_INTEGER = '9100000000000000123';
  let agent, taskId;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => {
      const input = await turn.step('find', () => ({ id: 9100000000000000123n }));
      return { data: input };
    });
    taskId = (await agent.sendMessage()).id;
  });

  async function openWithoutRawJson(path) {
    const page = await openPage('about:blank');
    await page.addInitScript('delete JSON.rawJSON');
    await page.goto(`${baton.url}/console/${path}`);
    await signIn(page, ADMIN_KEY);
    return page;
  }

  /** Adds the integer to the definition on an agent's edit page, and submits the form. */
  async function saveLargeInteger(page) {
    await clickButton(page, 'Edit as JSON');
    const definition = JSON.parse(await page.getByLabel('Definition').inputValue());
    definition.capabilities = {
      extensions: [{ uri: 'urn:test:orders', params: { orderId: 'INTEGER' } }],
    };
    await page
      .getByLabel('Definition')
      .fill(JSON.stringify(definition).replace('"INTEGER"', LARGE_INTEGER));
    await page.locator('form button.primary').click();
  }

  test('is exact on the task page', async () => {
    const page = await openConsole(`tasks/${taskId}`);
    await getRegion(page, 'Artifacts').getByText(`"id": ${LARGE_INTEGER}`).waitFor();
  });

  test('is exact in the playground', async () => {
    const page = await openConsole(`playground/${agent.slug}`);
    await sendChatMessage(page, 'Hi');
    await page.getByText(`"id": ${LARGE_INTEGER}`).waitFor();
  });

  test('is exact after a form has saved and loaded it', async () => {
    const page = await openConsole(`agents/${agent.slug}/edit`);
    await saveLargeInteger(page);
    await page.waitForURL(`**/agents/${agent.slug}`);
    await page.goto(`${page.url()}/edit`);
    await clickButton(page, 'Edit as JSON');
    expect(await page.getByLabel('Definition').inputValue()).toContain(LARGE_INTEGER);
  });

  test('is marked as rounded in a browser without JSON.rawJSON', async () => {
    const page = await openWithoutRawJson(`tasks/${taskId}`);
    await getRegion(page, 'Artifacts').getByText('rounded by this browser').waitFor();
  });

  test('is not saved by a browser without JSON.rawJSON', async () => {
    const page = await openWithoutRawJson(`agents/${agent.slug}/edit`);
    await saveLargeInteger(page);
    await page.getByRole('alert').getByText('"orderId"').waitFor();
  });
});

describe('untrusted content on the task page', () => {
  test('is rendered without running scripts or loading resources', async () => {
    const endpoint = receiver.createEndpoint();
    const text = `<script>window.hit=1</script><img src=x onerror="window.hit=1">\n\n[go](javascript:window.hit=1) ![pixel](${endpoint.url})`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="top.hit=1"><image href="${endpoint.url}"/></svg>`;
    const parts = [
      { text },
      { url: 'javascript:window.hit=1' },
      { raw: btoa(svg), mediaType: 'image/svg+xml' },
      { raw: btoa(text), mediaType: 'text/html' },
    ];
    const agent = await baton.registerInlineAgent(async (turn) => turn.input.message.parts);
    const { id } = await agent.sendMessage({ parts });
    const page = await openConsole(`tasks/${id}`);
    const artifacts = getRegion(page, 'Artifacts');
    await artifacts.getByRole('link', { name: 'pixel' }).waitFor();
    expect(await artifacts.textContent()).toContain('<script>window.hit=1</script>');
    const activeElements = page.locator('main script, main iframe, [onerror], [href^=javascript]');
    expect(await activeElements.count()).toBe(0);
    // The Content Security Policy must block an inline script too.
    await page.addScriptTag({ content: 'window.hit=1' }).catch(() => {});
    expect(await page.evaluate('window.hit')).toBeUndefined();
    expect(endpoint.requests).toEqual([]);
  });
});

describe.each(QUEUE_BACKENDS)('the queue dashboard on %s', (backend) => {
  const cluster = backend === 'postgres' ? baton : useTestCluster({}, backend);

  async function getStatus(method, path, key) {
    const headers = { 'x-api-key': key };
    return (await fetch(`${cluster.url}/admin/queues/api/${path}`, { method, headers })).status;
  }

  test('cross-links a job with its task', async () => {
    const agent = await cluster.registerModuleAgent('task-echo.mjs', { execution: 'queue' });
    const { id } = await agent.sendMessage();
    const page = await openPage(`${cluster.url}/admin/queues`, ADMIN_KEY);
    await page.getByText('tasks-apart').first().waitFor();
    await page.goto(`${cluster.url}/console/tasks/${id}`);
    await page.getByRole('link', { name: /^Job \d/ }).click();
    await page.locator(`a[href$="/console/tasks/${id}"]`).first().waitFor();
  });

  test('returns 401 without a key', async () => {
    expect(await getStatus('GET', 'queues', '')).toBe(401);
  });

  test('returns 403 for the caller role', async () => {
    expect(await getStatus('GET', 'queues', (await cluster.createClient()).key)).toBe(403);
  });

  test('returns 200 for the admin role', async () => {
    expect(await getStatus('GET', 'queues', ADMIN_KEY)).toBe(200);
  });

  test.each(['pause', 'empty', 'obliterate'])('returns 403 for the %s action', async (action) => {
    expect(await getStatus('PUT', `queues/tasks/${action}`, ADMIN_KEY)).toBe(403);
  });
});
