import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getArtifactTexts, getState } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const ECHO_DEFINITION = { kind: 'module', config: { module: 'echo.mjs' } };

const baton = useTestCluster({ PUBLIC_URL: 'https://agents.example/baton/' });

const writeAgentFile = (name, source) => writeFile(join(baton.agentsDirectory, name), source);
const fetchCard = (slug, headers) =>
  fetch(`${baton.url}/a2a/${slug}/.well-known/agent-card.json`, { headers });

describe('PUT agents/{slug}', () => {
  let created, replaced;
  beforeAll(async () => {
    created = await baton.callAdminApi('PUT', 'agents/one', ECHO_DEFINITION);
    replaced = await baton.callAdminApi('PUT', 'agents/one', { ...created.body, name: 'Uno' });
  });

  test('returns 201 with the defaults for a new agent', () => {
    expect(created).toMatchObject({
      status: 201,
      body: { revision: 1, access: 'private', enabled: true },
    });
  });

  test('accepts its own response body as the next revision', () => {
    expect(replaced).toMatchObject({ status: 200, body: { revision: 2, name: 'Uno' } });
  });

  test('retains every revision, newest first', async () => {
    const { body } = await baton.callAdminApi('GET', 'agents/one/revisions');
    expect(body.items.map((revision) => revision.definition.name)).toEqual(['Uno', undefined]);
  });

  test.each([
    ['an unknown kind', 'ok', { ...ECHO_DEFINITION, kind: 'magic' }, 'kind: must be one of'],
    ['an unknown field', 'ok', { ...ECHO_DEFINITION, acess: 'public' }, 'acess'],
    [
      'a skill without an ID',
      'ok',
      { ...ECHO_DEFINITION, skills: [{ name: 'x' }] },
      'skills[0].id: is required',
    ],
    ['a missing body', 'ok', undefined, 'is required'],
    ['an invalid slug', 'Not%20a%20slug', ECHO_DEFINITION, 'a slug is'],
  ])('returns 400 with problem details for %s', async (_, slug, body, expectedDetail) => {
    const response = await baton.callAdminApi('PUT', `agents/${slug}`, body);
    expect(response.status).toBe(400);
    expect(response.headers.get('content-type')).toBe('application/problem+json');
    expect(response.body.detail).toContain(expectedDetail);
  });
});

describe('GET agents', () => {
  test('paginates by cursor', async () => {
    const expected = ['page-a', 'page-b', 'page-c'];
    for (const slug of expected) await baton.callAdminApi('PUT', `agents/${slug}`, ECHO_DEFINITION);
    const slugs = [];
    for (let query = ''; query !== undefined;) {
      const { body } = await baton.callAdminApi('GET', `agents?limit=2${query}`);
      slugs.push(...body.items.map((agent) => agent.slug));
      query = body.nextCursor && `&cursor=${body.nextCursor}`;
    }
    expect(slugs.filter((slug) => slug.startsWith('page'))).toEqual(expected);
  });
});

describe('module loading', () => {
  beforeAll(async () => {
    await writeAgentFile('../outside.mjs', 'export default { run() {} };');
    await symlink('../outside.mjs', join(baton.agentsDirectory, 'link.mjs'));
    await writeAgentFile('throws.mjs', 'throw new Error("no license");');
    await writeAgentFile('syntax.ts', 'export default {');
    await writeAgentFile('number.mjs', 'export default 4;');
  });

  test.each([
    ['does not exist', 'missing.mjs', 'was not found'],
    ['is outside the agents directory', '../outside.mjs', 'is outside BATON_AGENTS_DIR'],
    ['links outside the agents directory', 'link.mjs', 'is outside BATON_AGENTS_DIR'],
    ['throws on import', 'throws.mjs', 'no license'],
    ['has a syntax error', 'syntax.ts', 'syntax.ts:1'],
    ['exports no agent', 'number.mjs', 'its default export must be'],
  ])('rejects a module that %s', async (_, module, expectedMessage) => {
    await expect(baton.registerModuleAgent(module, {}, 'rejected')).rejects.toThrow(
      expectedMessage,
    );
    expect((await baton.callAdminApi('GET', 'agents/rejected')).status).toBe(404);
  });

  test('reloads the imports of a TypeScript module for a new revision', async () => {
    await writeAgentFile(
      'typed.ts',
      `import { defineAgent, type Turn } from 'baton';
       import { Word } from './word.js';
       export default defineAgent({ run: (turn: Turn): string => Word.Current + turn.input.text });`,
    );
    await writeAgentFile('word.ts', 'export enum Word { Current = "old " }');
    const agent = await baton.registerModuleAgent('typed.ts', {}, 'typed');
    expect(getArtifactTexts(await agent.sendMessage('x'))).toEqual(['old x']);
    await writeAgentFile('word.ts', 'export enum Word { Current = "new " }');
    await baton.registerModuleAgent('typed.ts', {}, 'typed');
    expect(getArtifactTexts(await agent.sendMessage('x'))).toEqual(['new x']);
  });
});

describe('a new revision', () => {
  let agent, taskId;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(async (turn) => `first ${(await turn.ask('?')).text}`);
    taskId = (await agent.sendMessage()).id;
    await baton.registerInlineAgent(() => 'second', {}, agent.slug);
  });

  test('does not apply to an existing task', async () => {
    const task = await agent.sendMessage('answer', { taskId });
    expect(getArtifactTexts(task)).toEqual(['first answer']);
  });

  test('applies to a new task', async () => {
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['second']);
  });
});

describe('a disabled agent', () => {
  let agent, taskId;
  beforeEach(async () => {
    agent = await baton.registerModuleAgent('task-echo.mjs');
    taskId = (await agent.sendMessage()).id;
    await baton.callAdminApi('POST', `agents/${agent.slug}/disable`);
  });

  test('rejects messages', async () => {
    await expect(agent.sendMessage()).rejects.toThrow('is disabled');
  });

  test('returns 404 for its card', async () => {
    expect((await fetchCard(agent.slug)).status).toBe(404);
  });

  test('still returns its tasks', async () => {
    expect(getState(await agent.getTask(taskId))).toBe('COMPLETED');
  });

  test('accepts messages after it is enabled', async () => {
    await baton.callAdminApi('POST', `agents/${agent.slug}/enable`);
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});

describe('DELETE agents/{slug}', () => {
  let agent, taskId, response;
  beforeAll(async () => {
    agent = await baton.registerModuleAgent('task-echo.mjs');
    taskId = (await agent.sendMessage()).id;
    await agent.sendMessage();
    response = await baton.callAdminApi('DELETE', `agents/${agent.slug}`);
  });

  test('returns 204', () => {
    expect(response.status).toBe(204);
  });

  test("removes the agent's A2A endpoint", async () => {
    await expect(agent.getTask(taskId)).rejects.toMatchObject({ status: 404 });
  });

  test("retains the agent's tasks in the admin API", async () => {
    const { task } = (await baton.callAdminApi('GET', `tasks/${taskId}`)).body;
    expect(getArtifactTexts(task)).toEqual(['hello']);
    const { body } = await baton.callAdminApi('GET', `tasks?agent=${agent.slug}&state=completed`);
    expect(body.items).toHaveLength(2);
  });
});

describe('deleting an agent with unfinished tasks and grants', () => {
  const readAdmin = async (path) => (await baton.callAdminApi('GET', path)).body;
  const getTaskState = async (id) => getState((await readAdmin(`tasks/${id}`)).task);
  const registerAgent = () =>
    baton.registerInlineAgent(
      async (turn) => {
        if (turn.input.text === 'wait') await waitAtBarrier('before-question');
        if (turn.input.text === 'postpone') turn.postpone(86_400_000);
        await turn.ask('Continue?');
      },
      {},
      'deleted',
    );
  let agent, client, stateAfterDeletion, runningTaskId, postponedTaskId, successorTaskId;

  beforeAll(async () => {
    agent = await registerAgent();
    client = await baton.createClient({ agents: ['deleted', 'other'] });
    await baton.putResource('groups/staff', { agents: ['deleted', '*'] });
    const suspendedTaskId = (await agent.sendMessage()).id;
    postponedTaskId = (await agent.submitMessage('postpone')).id;
    runningTaskId = (await agent.submitMessage('wait')).id;
    await baton.callAdminApi('DELETE', 'agents/deleted');
    stateAfterDeletion = await getTaskState(suspendedTaskId);
    await registerAgent();
    successorTaskId = (await agent.sendMessage()).id;
    baton.checkpoints.releaseBarrier('before-question');
    await waitUntil(async () => (await getTaskState(runningTaskId)) === 'CANCELED', 20_000);
  });

  test('cancels a suspended task', () => {
    expect(stateAfterDeletion).toBe('CANCELED');
  });

  test('cancels a task that suspends later', async () => {
    expect(await getTaskState(runningTaskId)).toBe('CANCELED');
  });

  test('cancels a postponed task', async () => {
    await waitUntil(
      async () => !/SUBMITTED|WORKING/.test(await getTaskState(postponedTaskId)),
      20_000,
    );
    expect(await getTaskState(postponedTaskId)).toBe('CANCELED');
  });

  test('does not cancel the tasks of a later agent with the same slug', async () => {
    expect(await getTaskState(successorTaskId)).toBe('INPUT_REQUIRED');
  });

  test("does not open a later agent to the deleted agent's clients", async () => {
    await expect(agent.withKey(client.key).sendMessage()).rejects.toMatchObject({ status: 403 });
  });

  test("keeps a client's other grants", async () => {
    expect((await readAdmin(`clients/${client.id}`)).agents).toEqual(['other']);
  });

  test("removes a group's grant", async () => {
    expect((await readAdmin('groups')).items).toMatchObject([{ name: 'staff', agents: ['*'] }]);
  });
});

describe("a stored revision that today's schema rejects", () => {
  let agent;
  beforeAll(async () => {
    const callee = await baton.registerModuleAgent('task-echo.mjs');
    const steps = [{ id: 'only', agent: callee.slug }];
    agent = await baton.registerWorkflowAgent(steps);
    const definition = {
      kind: 'workflow',
      config: { steps: [{ ...steps[0], retries: 1000, attach: [] }], output: ['only'] },
      attempts: 1000,
      removedField: true,
    };
    await baton.runSql('UPDATE agent_revisions SET definition = $1 WHERE slug = $2', [
      JSON.stringify(definition),
      agent.slug,
    ]);
    // Any configuration change clears the cached revision.
    await baton.callAdminApi('POST', `agents/${agent.slug}/enable`);
  });

  test('is readable, with defaults for its missing fields', async () => {
    expect((await baton.callAdminApi('GET', `agents/${agent.slug}`)).body).toMatchObject({
      attempts: 1000,
      access: 'private',
      config: { steps: [{ retries: 1000, needs: [] }] },
    });
  });

  test('runs', async () => {
    expect(getArtifactTexts(await agent.sendMessage())).toEqual(['hello']);
  });

  test('is exported', async () => {
    const { configuration } = (await baton.callAdminApi('GET', 'configuration')).body;
    expect(configuration.agents[agent.slug].attempts).toBe(1000);
  });
});

describe('the generated card', () => {
  const provider = { organization: 'Acme', url: 'https://acme.example' };
  const skill = { id: 'see', tags: ['vision'], examples: ['What is this?'], inputModes: ['image'] };
  let slug, headers, card;
  const revalidateCard = () =>
    fetchCard(slug, { 'A2A-Version': '1.0', 'If-None-Match': headers.get('etag') });

  beforeEach(async () => {
    const definition = {
      name: 'Vision',
      provider,
      skills: [skill],
      defaultInputModes: ['text', 'json'],
    };
    ({ slug } = await baton.registerModuleAgent('echo.mjs', definition));
    const response = await fetchCard(slug, { 'A2A-Version': '1.0' });
    headers = response.headers;
    card = await response.json();
  });

  test('reflects the definition', () => {
    expect(card).toMatchObject({
      name: 'Vision',
      provider,
      defaultInputModes: ['text/plain', 'application/json'],
      skills: [{ ...skill, name: 'see', inputModes: ['image/*'] }],
      securitySchemes: { apiKey: { apiKeySecurityScheme: { name: 'X-API-Key' } } },
    });
  });

  test('advertises only the interfaces under PUBLIC_URL', () => {
    expect(card.supportedInterfaces[0].url).toBe(`https://agents.example/baton/a2a/${slug}/`);
    expect(JSON.stringify(card)).not.toContain('GRPC');
  });

  test('is publicly cacheable for 60 seconds', () => {
    expect(headers.get('cache-control')).toBe('public, max-age=60');
  });

  test('returns 304 for a matching ETag', async () => {
    expect((await revalidateCard()).status).toBe(304);
  });

  test('changes its ETag with a new revision', async () => {
    await baton.registerModuleAgent('echo.mjs', { name: 'Renamed' }, slug);
    expect((await (await revalidateCard()).json()).name).toBe('Renamed');
  });
});
