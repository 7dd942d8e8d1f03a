import { verifyAgentCardSignature } from '@a2a-js/sdk';
import { jest } from '@jest/globals';
import { importJWK } from 'jose';
import { A2aClient } from '../../support/a2a-client.js';
import { listFixtures } from './fixture.js';
import { buildSendParams } from './scenarios.js';
import { completeSignIn, getSessionUser } from './sign-in.js';

// The only node has the role `api`, so every task stays as it was recorded. Responses are compared
// with `toMatchObject`: a later release may add fields, but not change or remove any.
describe.each(listFixtures())('the database of release $name', (fixture) => {
  const { cluster } = fixture;
  const readAdmin = async (path) => (await cluster.callAdminApi('GET', path)).body;
  const keyScenarios = fixture.scenarios.filter(({ client }) => client !== 'token');

  beforeAll(async () => {
    // The SDK logs each signature verification.
    jest.spyOn(console, 'debug').mockImplementation(() => {});
    await fixture.restore();
    await cluster.startNode({ BATON_ROLE: 'api' });
  });
  afterAll(() => fixture.destroy());

  describe('tasks', () => {
    test.each(keyScenarios)('GetTask returns $name to its owner', async ({ name }) => {
      const task = await fixture.getClient(name).getTask(fixture.getTaskId(name));
      expect(task).toMatchObject(fixture.getRecordedTask(name));
    });

    test('GetTask returns a task to the subject of the access token that created it', async () => {
      const name = 'module-token-owner';
      const Authorization = `Bearer ${await fixture.identityProvider.signToken({})}`;
      const params = { id: fixture.getTaskId(name) };
      const task = await fixture.getClient(name).callMethod('GetTask', params, { Authorization });
      expect(task).toMatchObject(fixture.getRecordedTask(name));
    });

    test('ListTasks counts the tasks of an owner', async () => {
      const { tasks, totalSize } = await fixture
        .getClient('llm-completed')
        .callMethod('ListTasks', {});
      const expectedIds = fixture.scenarios
        .filter(({ agent }) => agent === 'assistant')
        .map(({ name }) => fixture.getTaskId(name));
      expect(tasks.map(({ id }) => id).sort()).toEqual(expectedIds.sort());
      expect(totalSize).toBe(expectedIds.length);
    });

    test('the admin API lists every task', async () => {
      const { items } = await readAdmin('tasks?limit=200');
      expect(items.map(({ id }) => id).reverse()).toEqual(
        fixture.listRecordedTasks().map(({ id }) => id),
      );
    });
  });

  describe('admin API', () => {
    const cases = Object.entries(fixture.responses).map(([path, { task }]) => [
      task ? `${path} (${task.history[0].parts[0].text})` : path,
      path,
    ]);

    test.each(cases)('GET %s returns what was stored', async (_, path) => {
      expect(await readAdmin(path)).toMatchObject(fixture.responses[path]);
    });
  });

  describe('resent messages', () => {
    // An anonymous message has no idempotency key, and the first message of a retry was never sent.
    // A resent push notification config would replace the recorded one, so it is omitted.
    const resendableScenarios = keyScenarios.filter(
      ({ name, client, version }) =>
        client !== 'anonymous' && version !== '0.3' && name !== 'workflow-retried',
    );
    const resendMessage = async (scenario, answer) => {
      const params = buildSendParams({ ...scenario, webhook: undefined }, answer);
      return (await fixture.getClient(scenario.name).callMethod('SendMessage', params)).task;
    };

    test.each(resendableScenarios)('the message of $name returns its task', async (scenario) => {
      expect((await resendMessage(scenario)).id).toBe(fixture.getTaskId(scenario.name));
    });

    test.each(resendableScenarios.filter(({ recordedAnswers }) => recordedAnswers))(
      'the answer to $name is not applied again',
      async (scenario) => {
        const { id: taskId, status, history } = fixture.getRecordedTask(scenario.name);
        const task = await resendMessage(scenario, { text: scenario.recordedAnswers[0], taskId });
        expect(task).toMatchObject({ status, history });
      },
    );
  });

  describe('credentials', () => {
    test.each([
      ['accepts a key', 'app', 200],
      ['accepts a rotated key during its grace period', 'rotated', 200],
      ['accepts the replacement of a rotated key', 'replacement', 200],
      ['rejects a key that expired during the downtime', 'expired', 401],
      ['rejects the key of a deleted client', 'deleted', 401],
      ['rejects the key of a client without a grant for the agent', 'restricted', 403],
    ])('the A2A API %s', async (_, keyName, expectedStatus) => {
      const client = new A2aClient(cluster, 'worker', fixture.manifest.apiKeys[keyName]);
      expect((await client.sendRpcRequest('ListTasks', {})).status).toBe(expectedStatus);
    });

    test.each([
      ['apiKey', 'operator'],
      ['singleSignOn', 'Ada'],
    ])('a console session of type %s stays signed in', async (type, name) => {
      const user = await getSessionUser(cluster.url, fixture.manifest.sessionCookies[type]);
      expect(user).toMatchObject({ name, role: 'operator' });
    });

    test('a single sign-on that began before the upgrade completes', async () => {
      const cookie = await completeSignIn(cluster.url, fixture.manifest.pendingSignIn);
      expect(await getSessionUser(cluster.url, cookie)).toMatchObject({ name: 'Ada' });
    });

    test('the JWKS has the recorded signing keys', async () => {
      const response = await fetch(`${cluster.url}/.well-known/jwks.json`);
      expect(await response.json()).toMatchObject(fixture.manifest.jwks);
    });

    test('an agent card is signed with a recorded signing key', async () => {
      const response = await new A2aClient(cluster, 'worker').fetchPath(
        '.well-known/agent-card.json',
      );
      const verifyCard = verifyAgentCardSignature((keyId) =>
        importJWK(fixture.manifest.jwks.keys.find(({ kid }) => kid === keyId)),
      );
      await expect(verifyCard(await response.json())).resolves.toBeUndefined();
    });

    test.each(fixture.scenarios.filter(({ webhook }) => webhook))(
      'the push notification config of $name is decrypted for its owner',
      async ({ name, webhook }) => {
        const { configs } = await fixture
          .getClient(name)
          .callMethod('ListTaskPushNotificationConfigs', { taskId: fixture.getTaskId(name) });
        expect(configs).toMatchObject([webhook]);
      },
    );
  });
});
