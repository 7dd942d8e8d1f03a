import { jest } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { A2aClient, getStatusText, getState, getText } from '../../support/a2a-client.js';
import { waitUntil } from '../../support/wait-until.js';
import { listFixtures } from './fixture.js';
import { LISTEN_TIMEOUT_MS, MockServices } from './mock-services.js';
import { buildSendParams } from './scenarios.js';

/** Lease recovery starts only once PostgreSQL has been up for `BATON_LEASE_MS` (15 s). */
const RESUME_TIMEOUT_MS = 75_000;
const REMOTE_MESSAGE_TIMEOUT_MS = 15_000;
const ACTIVE_STATES = ['SUBMITTED', 'WORKING'];
const TERMINAL_STATE = /COMPLETED|FAILED|CANCELED|REJECTED/;

const toMatcher = (expected) =>
  expected instanceof RegExp ? expect.stringMatching(expected) : expected;

const summarizeArtifacts = ({ artifacts = [] }) =>
  artifacts.map((artifact) => [
    artifact.name ?? artifact.artifactId,
    artifact.parts[0].data ?? getText(artifact),
  ]);

describe.each(listFixtures())('a worker on the database of release $name', (fixture) => {
  const { cluster } = fixture;
  const unfinishedScenarios = fixture.scenarios.filter(({ expected }) => expected);
  /** By scenario name, the promise of the task after its last answer. */
  const finalTasks = {};
  let mocks;

  const readAdmin = async (path) => (await cluster.callAdminApi('GET', path)).body;
  const isRecorded = (taskId) => `tasks/${taskId}` in fixture.responses;

  /** Polls slowly, because about 30 of these loops run at once. */
  async function waitUntilInactive(client, taskId) {
    const deadline = Date.now() + RESUME_TIMEOUT_MS;
    for (;;) {
      const task = await client.getTask(taskId);
      const state = getState(task);
      if (!ACTIVE_STATES.includes(state)) return task;
      if (Date.now() > deadline)
        throw new Error(`Task ${taskId} is still ${state} after ${RESUME_TIMEOUT_MS} ms`);
      await sleep(250);
    }
  }

  /** Resolves to the first `{ message, headers }` that the remote agent got for the scenario. */
  function waitForRemoteMessage(scenarioName) {
    const findMessage = () =>
      mocks.remoteMessages.find(({ scenario }) => scenario === scenarioName);
    return waitUntil(findMessage, REMOTE_MESSAGE_TIMEOUT_MS);
  }

  async function finishTask(scenario) {
    const client = fixture.getClient(scenario.name);
    const taskId = fixture.getTaskId(scenario.name);
    for (const text of scenario.answers ?? []) {
      await waitUntilInactive(client, taskId);
      await client.callMethod('SendMessage', buildSendParams(scenario, { text, taskId }));
    }
    return waitUntilInactive(client, taskId);
  }

  beforeAll(
    async () => {
      // The remote agent's SDK logs Baton's subscription to a task that has ended.
      jest.spyOn(console, 'error').mockImplementation(() => {});
      await fixture.restore();
      mocks = new MockServices({ remoteTasks: fixture.manifest.remoteTasks });
      await mocks.start();
      await cluster.startNode();
      for (const scenario of unfinishedScenarios) finalTasks[scenario.name] = finishTask(scenario);
      // A rejection fails the tests of its own scenario, and no others.
      await Promise.allSettled(Object.values(finalTasks));
    },
    LISTEN_TIMEOUT_MS + 3 * RESUME_TIMEOUT_MS,
  );

  // The node stops first, so that it cannot reach the mock services of a concurrent test run.
  afterAll(async () => {
    await fixture.destroy();
    mocks?.stop();
  });

  describe.each(unfinishedScenarios)('$name', ({ name, expected }) => {
    test('finishes with the expected result', async () => {
      const task = await finalTasks[name];
      expect({
        state: getState(task),
        reason: getState(task) === 'FAILED' ? getStatusText(task) : undefined,
        artifacts: summarizeArtifacts(task),
      }).toEqual({
        state: expected.state ?? 'COMPLETED',
        reason: toMatcher(expected.reason),
        artifacts: expected.artifacts.map((artifact) => artifact.map(toMatcher)),
      });
    });

    test('repeats no recorded side effect', () => {
      expect(mocks.getEffects(name)).toEqual(expected.effects);
    });

    test('keeps its recorded history and artifact ids', async () => {
      const { history, artifacts = [] } = await finalTasks[name];
      const recorded = fixture.getRecordedTask(name);
      const recordedIds = recorded.artifacts?.map(({ artifactId }) => artifactId) ?? [];
      expect(history.slice(0, recorded.history.length)).toMatchObject(recorded.history);
      expect(artifacts.slice(0, recordedIds.length).map(({ artifactId }) => artifactId)).toEqual(
        recordedIds,
      );
    });

    if (!expected.messages) return;
    test('repeats no recorded status message', async () => {
      const { history } = await finalTasks[name];
      const recorded = fixture.getRecordedTask(name);
      const recordedIds = [...recorded.history, recorded.status.message].map(
        (message) => message?.messageId,
      );
      const addedTexts = history
        .filter(({ role, messageId }) => role === 'ROLE_AGENT' && !recordedIds.includes(messageId))
        .map((message) => getText(message).replace(/ in \d+ ms$/, ''));
      expect(addedTexts).toEqual(expected.messages);
    });
  });

  describe('child tasks', () => {
    test('every recorded child task has ended, and none was canceled', async () => {
      const { items } = await readAdmin('tasks?limit=200');
      const children = items.filter(({ id, parentId }) => parentId && isRecorded(id));
      expect(children.length).toBeGreaterThan(0);
      expect(children.filter(({ state }) => !/COMPLETED|FAILED/.test(state))).toEqual([]);
    });

    test.each(['parent-running', 'parent-suspended', 'module-fatal-error', 'module-second-turn'])(
      '%s starts no second child for a recorded call',
      async (name) => {
        const taskId = fixture.getTaskId(name);
        const { items } = await readAdmin(`tasks?parentId=${taskId}`);
        expect(items.filter(({ id }) => !isRecorded(id))).toEqual([]);
      },
    );

    test('a child event that was relayed before the upgrade is not relayed again', async () => {
      const { items } = await readAdmin(`tasks/${fixture.getTaskId('parent-running')}/updates`);
      const relayedTexts = items
        .map((update) => update.statusUpdate?.status.message)
        .filter((message) => message?.metadata?.artifact)
        .map(getText);
      expect(relayedTexts).toEqual(['first done', 'last done one']);
    });

    test('a replayed fatal error marks the failure as fatal for the parent', async () => {
      const { status } = await finalTasks['module-fatal-error'];
      expect(status.message.metadata).toMatchObject({ batonFatal: true });
    });
  });

  describe('finished tasks', () => {
    test('are unchanged', async () => {
      for (const detail of fixture.listRecordedTasks()) {
        if (TERMINAL_STATE.test(detail.state))
          expect(await readAdmin(`tasks/${detail.id}`)).toMatchObject(detail);
      }
    });

    describe("an operator's retry of a failed workflow", () => {
      const name = 'workflow-failed';
      let task;
      async function retryTask(taskId, options) {
        const { body } = await cluster.callAdminApi('POST', `tasks/${taskId}/retry`, options);
        return waitUntilInactive(fixture.getClient(name), body.id);
      }
      beforeAll(async () => {
        task = await retryTask(fixture.getTaskId(name));
      });

      // The failed child throws because of the recorded result of its own finished step.
      test('repeats no finished step, even in the failed child', () => {
        expect(getStatusText(task)).toContain('Broken');
        expect(mocks.getEffects(name)).toEqual([]);
      });

      test('repeats every step with fromStart', async () => {
        const completedTask = await retryTask(task.id, { fromStart: true });
        expect(summarizeArtifacts(completedTask)).toEqual([['second', 'second done']]);
        expect(mocks.getEffects(name)).toEqual(['first work', 'second work']);
      });
    });

    test('an LLM agent includes a recorded conversation in its prompt', async () => {
      const { contextId } = fixture.getRecordedTask('llm-completed');
      const task = await fixture
        .getClient('llm-completed')
        .sendMessage('follow-up answer', { contextId });
      expect(summarizeArtifacts(task)).toEqual([['answer', 'Answer to 2 message(s)']]);
    });
  });

  describe('remote agents', () => {
    test('an idempotent message is resent with its recorded messageId', async () => {
      const name = 'remote-sending-idempotent';
      const { remoteMessageId } = fixture.manifest.tasks[name];
      expect((await waitForRemoteMessage(name)).message.messageId).toBe(remoteMessageId);
    });

    test("a new task continues a recorded context under the remote agent's ids", async () => {
      const { id, contextId } = fixture.getRecordedTask('remote-completed');
      const metadata = { scenario: 'remote-follow-up' };
      await fixture
        .getClient('remote-completed')
        .submitMessage('hello', { contextId, referenceTaskIds: [id], metadata });
      const [remoteTask] = Object.values(fixture.manifest.remoteTasks).find(
        ([task]) => task.history[0].metadata.scenario === 'remote-completed',
      );
      expect((await waitForRemoteMessage(metadata.scenario)).message).toMatchObject({
        contextId: remoteTask.contextId,
        referenceTaskIds: [remoteTask.id],
      });
    });
  });

  describe('secrets', () => {
    test.each([
      ['API key', 'model', 'authorization', 'Bearer model-api-key'],
      ['headers', 'model', 'x-model-secret', 'model-header-secret'],
      ['OAuth client', 'mcp', 'authorization', 'Bearer mcp-client:mcp-client-secret'],
      ['headers', 'mcp', 'x-mcp-secret', 'mcp-header-secret'],
    ])('every request has the stored %s of the %s server', (_, service, header, expectedValue) => {
      const requests = mocks.requests.filter(({ path }) => path.startsWith(`/${service}`));
      const values = new Set(requests.map(({ headers }) => headers[header]));
      expect([...values]).toEqual([expectedValue]);
    });

    test.each([
      ['remote-bearer', { authorization: 'Bearer remote-token' }],
      ['remote-api-key', { 'x-api-key': 'remote-key' }],
      ['remote-headers', { 'x-remote-secret': 'remote-header-secret' }],
      ['remote-oauth', { authorization: 'Bearer remote-client:remote-client-secret' }],
    ])('the agent %s sends its stored credentials', async (agent, expectedHeaders) => {
      const metadata = { scenario: `credentials-of-${agent}` };
      await new A2aClient(cluster, agent, fixture.manifest.apiKeys.app).submitMessage('hello', {
        metadata,
      });
      const { headers } = await waitForRemoteMessage(metadata.scenario);
      expect(headers).toMatchObject(expectedHeaders);
    });
  });

  describe.each(fixture.scenarios.filter(({ webhook }) => webhook))('$name', (scenario) => {
    const { name, webhook, version } = scenario;
    let deliveries;
    let webhooks;

    beforeAll(async () => {
      const listWebhooks = async () =>
        (await readAdmin(`webhooks?taskId=${fixture.getTaskId(name)}`)).items;
      const [{ id, state }] = await listWebhooks();
      if (name === 'webhook-gone') {
        expect({ state, deliveries: mocks.getDeliveries(name) }).toEqual({
          state: 'gone',
          deliveries: [],
        });
        await cluster.callAdminApi('POST', `webhooks/${id}/redeliver`, {});
      }
      await waitUntil(async () => {
        webhooks = await listWebhooks();
        return webhooks.every(({ state }) => state === 'done');
      });
      deliveries = mocks.getDeliveries(name);
    });

    test('resumes with the failed delivery, under the same webhook-id', () => {
      const { id, body } = fixture.manifest.tasks[name].failedDelivery;
      expect(deliveries[0].headers['webhook-id']).toBe(id);
      expect(JSON.parse(deliveries[0].body)).toMatchObject(JSON.parse(body));
    });

    // A2A 0.3 has no delivery for an artifact event.
    if (version !== '0.3') {
      test('delivers each remaining event once and in order', async () => {
        const { events: eventCount } = await readAdmin(`tasks/${fixture.getTaskId(name)}`);
        const [webhookId, firstNumber] = fixture.manifest.tasks[name].failedDelivery.id.split('_');
        const expectedIds = [];
        for (let number = Number(firstNumber); number <= eventCount; number++)
          expectedIds.push(`${webhookId}_${number}`);
        expect(deliveries.map(({ headers }) => headers['webhook-id'])).toEqual(expectedIds);
      });
    }

    test('ends with the completed state', () => {
      const payload = JSON.parse(deliveries.at(-1).body);
      const { state } = version === '0.3' ? payload.status : payload.statusUpdate.status;
      expect(state).toBe(version === '0.3' ? 'completed' : 'TASK_STATE_COMPLETED');
    });

    test('sends the stored token and credentials', () => {
      for (const { headers } of deliveries) {
        expect(headers).toMatchObject({
          authorization: `Bearer ${webhook.authentication.credentials}`,
          'x-a2a-notification-token': webhook.token,
        });
      }
    });

    test('signs with the key that the receiver got before the upgrade', () => {
      const verifier = new Webhook(fixture.manifest.tasks[name].webhookKey);
      for (const { body, headers } of deliveries)
        expect(() => verifier.verify(body, headers)).not.toThrow();
    });

    if (!scenario.answers) return;
    test('stays one config when an answer repeats it', () => {
      expect(webhooks).toHaveLength(1);
    });
  });
});
