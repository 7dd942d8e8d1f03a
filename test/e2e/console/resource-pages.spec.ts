import { A2aClient, buildMessage, getArtifactTexts } from '../../support/a2a-client.js';
import { useBrowser } from '../../support/browser.js';
import { useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { clickButton, clickLink, fillFields, getFieldError, getRegion } from './page-actions.js';

const baton = useTestCluster({ BATON_WEBHOOK_ALLOW: '127.0.0.1', BATON_WEBHOOK_RETRY_MS: '0' });
const openPage = useBrowser();
const llmProvider = useMockLlmProvider();
const receiver = useWebhookReceiver();

const openConsole = (path) => openPage(`${baton.url}/console/${path}`, ADMIN_KEY);

beforeAll(() => baton.registerModuleAgent('echo.mjs', {}, 'echo'));

describe('the models page', () => {
  async function submitNewModel(fields) {
    const page = await openConsole('models');
    await clickButton(page, 'Add model');
    await fillFields(page, { Model: 'm', 'API key': 'typed-key', ...fields });
    await clickButton(page, 'Save');
    return page;
  }

  test('adds a model after an invalid base URL is corrected', async () => {
    const page = await submitNewModel({ Slug: 'corrected', 'Base URL': 'localhost:1' });
    expect(await getFieldError(page, 'Base URL')).toBe('must be an http or https URL');
    await fillFields(page, { 'Base URL': llmProvider.addModel(['Hello.']).baseUrl });
    await clickButton(page, 'Save');
    await page.getByRole('row', { name: /corrected/ }).waitFor();
  });

  test('keeps the API key when a model is edited', async () => {
    const { baseUrl, requests } = llmProvider.addModel(['Hello.']);
    const page = await submitNewModel({ Slug: 'edited', 'Base URL': baseUrl });
    await clickButton(page.getByRole('row', { name: /edited/ }), 'Edit');
    await fillFields(page, { Model: 'm2' });
    await clickButton(page, 'Save');
    await page.getByRole('cell', { name: 'm2', exact: true }).waitFor();

    await (await baton.registerLlmAgent({ model: 'edited' })).sendMessage();
    expect(requests[0]).toMatchObject({
      body: { model: 'm2' },
      headers: { authorization: 'Bearer typed-key' },
    });
  });
});

describe('the agent pages', () => {
  let model;
  beforeAll(async () => {
    model = await baton.registerModel(llmProvider, ['Hello from the model.']);
    await baton.registerLlmAgent({ model: model.slug, instructions: 'Help.' }, {}, 'helper');
  });

  /**
   * Submits the registration form with `invalid` in the field `label`, then with `valid`, and waits
   * until the agent is registered.
   * @returns The field's validation message after the first submission.
   */
  async function registerWithCorrection(kind, fields, { label, invalid, valid }) {
    const page = await openConsole('agents');
    await clickLink(page, 'Register an agent');
    await page.getByRole('radio', { name: new RegExp(`^${kind}`) }).check();
    await fillFields(page, { ...fields, [label]: invalid });
    await clickButton(page, 'Register');
    const fieldError = await getFieldError(page, label);
    await fillFields(page, { [label]: valid });
    await clickButton(page, 'Register');
    await page.getByText('Revision 1', { exact: true }).waitFor();
    return fieldError;
  }

  test('register an LLM agent after an unknown model is corrected', async () => {
    const fields = { Slug: 'llm', Instructions: 'Assist.' };
    const correction = { label: 'Model', invalid: 'none', valid: model.slug };
    expect(await registerWithCorrection('LLM', fields, correction)).toMatch(/no model "none"/);
    await new A2aClient(baton, 'llm', ADMIN_KEY).sendMessage();
    expect(model.requests.at(-1).system).toBe('Assist.');
  });

  test('register a module agent after a missing file is corrected', async () => {
    const correction = { label: 'File', invalid: 'none.mjs', valid: 'task-echo.mjs' };
    expect(await registerWithCorrection('Module', { Slug: 'code' }, correction)).toMatch(
      /not found/,
    );
  });

  test('register a remote agent after a URL without a card is corrected', async () => {
    const correction = {
      label: 'URL',
      invalid: `${baton.url}/a2a/none/`,
      valid: `${baton.url}/a2a/echo/`,
    };
    expect(await registerWithCorrection('Remote', { Slug: 'remote' }, correction)).toMatch(/404/);
  });

  test('register a workflow after a reference to an unknown step is corrected', async () => {
    const fields = { Slug: 'flow', Id: 'a', Agent: 'helper', Output: 'a' };
    const correction = { label: 'Input', invalid: '{{ steps.b.text }}', valid: '{{ input.text }}' };
    expect(await registerWithCorrection('Workflow', fields, correction)).toMatch(/no step "b"/);
    const task = await new A2aClient(baton, 'flow', ADMIN_KEY).sendMessage();
    expect(getArtifactTexts(task)).toEqual(['Hello from the model.']);
  });

  test('register an agent after a duplicate slug is corrected', async () => {
    const correction = { label: 'Slug', invalid: 'echo', valid: 'echo-2' };
    expect(await registerWithCorrection('Module', { File: 'echo.mjs' }, correction)).toMatch(
      /is taken/,
    );
  });

  test('filter the list by the search text', async () => {
    const page = await openConsole('');
    await clickLink(page, 'Agents');
    const echoLink = page.getByRole('link', { name: 'echo', exact: true });
    await echoLink.waitFor();
    await page.getByLabel('Search agents').fill('help');
    await echoLink.waitFor({ state: 'detached' });
    await page.getByRole('link', { name: 'helper', exact: true }).waitFor();
  });

  test('save an edit as a new revision that keeps the other fields', async () => {
    const page = await openConsole('agents');
    await clickLink(page, 'helper');
    await clickLink(page, 'Edit');
    await fillFields(page, { Description: 'Answers questions' });
    await clickButton(page, 'Save as a new revision');
    await page.getByText('Revision 2', { exact: true }).waitFor();
    expect((await baton.callAdminApi('GET', 'agents/helper')).body).toMatchObject({
      description: 'Answers questions',
      config: { instructions: 'Help.' },
    });
  });
});

describe('the client pages', () => {
  async function openNewClient(name) {
    const { key } = await baton.createClient({ name });
    const page = await openConsole('clients');
    await clickLink(page, name);
    return { page, caller: new A2aClient(baton, 'echo', key) };
  }

  async function waitForAuditEntry(page, action) {
    await clickLink(page, 'Audit log');
    await page.getByRole('cell', { name: action }).waitFor();
  }

  test("display a new client's key", async () => {
    const page = await openConsole('clients');
    await clickButton(page, 'Add client');
    await fillFields(page, { Name: 'Shop', Agents: 'echo' });
    await clickButton(page, 'Create');
    const key = await page.getByRole('dialog').locator('pre').textContent();
    await new A2aClient(baton, 'echo', key).sendMessage();
    await clickButton(page, 'Done');
    await page.getByRole('link', { name: 'Shop', exact: true }).waitFor();
  });

  test('set a budget as an audited change', async () => {
    const { page } = await openNewClient('Billing');
    await clickButton(page, 'Set budget');
    await fillFields(page, { Tokens: '5000' });
    await clickButton(page, 'Save');
    await page.getByText('0 of 5,000').waitFor();
    await waitForAuditEntry(page, 'budget.put');
  });

  test('revoke a key as an audited change', async () => {
    const { page, caller } = await openNewClient('Support');
    await caller.sendMessage();
    await clickButton(page, 'Revoke');
    await clickButton(page.getByRole('dialog'), 'Revoke');
    await page.getByText('It has no key').waitFor();
    await expect(caller.sendMessage()).rejects.toMatchObject({ status: 401 });
    await waitForAuditEntry(page, 'key.revoke');
  });
});

describe('the webhooks page', () => {
  test('redelivers a dead-lettered webhook', async () => {
    let responseStatus = 500;
    const endpoint = receiver.createEndpoint((response) => (response.statusCode = responseStatus));
    const agent = await baton.registerModuleAgent('task-echo.mjs');
    await agent.callMethod('SendMessage', {
      message: buildMessage(),
      configuration: { taskPushNotificationConfig: { url: endpoint.url } },
    });
    const page = await openConsole('');
    await clickLink(getRegion(page, 'Needs attention'), 'Webhooks');
    await clickButton(page, 'Deliveries');
    await page.getByText('HTTP 500').first().waitFor();
    await page.keyboard.press('Escape');

    responseStatus = 200;
    await clickButton(page, 'Redeliver');
    await page.getByText('No webhook is dead.').waitFor();
    await waitUntil(
      () => endpoint.payloads.at(-1).statusUpdate?.status.state === 'TASK_STATE_COMPLETED',
    );
  });
});
