import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { getState, getStatusText } from '../../support/a2a-client.js';
import { createToolCallScript } from '../../support/mock-llm-provider.js';
import { findFreePort } from '../../support/ports.js';
import { MODEL_API_KEY } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { useLlmFixture } from './llm-fixture.js';

const { baton, llmProvider, registerScriptedAgent } = useLlmFixture({ BATON_LEASE_MS: '2000' });
const getResource = async (path) => (await baton.callAdminApi('GET', path)).body;

describe('a registered model', () => {
  let agent, requests, modelPath, model;
  const getAuthorizationHeaders = () => requests.map(({ headers }) => headers.authorization);
  beforeEach(async () => {
    const scripted = await registerScriptedAgent(['Hi.']);
    ({ agent, requests } = scripted);
    modelPath = `models/${scripted.modelSlug}`;
    model = await getResource(modelPath);
  });

  test('does not expose its API key in the admin API or the database', async () => {
    const rows = await baton.runSql(
      'SELECT (SELECT json_agg(c) FROM connections c), (SELECT json_agg(a) FROM audit_log a) AS log',
    );
    expect(JSON.stringify([model, rows])).not.toContain(MODEL_API_KEY);
  });

  test('keeps its API key after a PUT that omits it', async () => {
    expect((await baton.putResource(modelPath, model)).secrets).toEqual(['apiKey']);
    await agent.sendMessage();
    expect(getAuthorizationHeaders()).toEqual([`Bearer ${MODEL_API_KEY}`]);
  });

  test('discards its API key after a PUT that changes the origin', async () => {
    await agent.sendMessage();
    const baseUrl = model.baseUrl.replace('127.0.0.1', 'localhost');
    await baton.putResource(modelPath, { ...model, baseUrl });
    await agent.sendMessage();
    expect(getAuthorizationHeaders()).toEqual([`Bearer ${MODEL_API_KEY}`, undefined]);
  });

  test('cannot be deleted until the agent that uses it is deleted', async () => {
    expect(await baton.callAdminApi('DELETE', modelPath)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(agent.slug) },
    });
    await baton.callAdminApi('DELETE', `agents/${agent.slug}`);
    expect((await baton.callAdminApi('DELETE', modelPath)).status).toBe(204);
  });
});

describe('LLM agent registration', () => {
  test('reports every dependency that does not exist', async () => {
    const config = { model: 'none', tools: { mcp: ['none'], agents: ['uppercase', 'none'] } };
    await expect(baton.registerLlmAgent(config)).rejects.toThrow(
      'config.model: there is no model "none"; config.tools.mcp[0]: there is no MCP server "none"; config.tools.agents[1]: there is no agent "none"',
    );
  });
});

describe('usage reports', () => {
  const parentUsage = { inputTokens: 200, outputTokens: 20, cost: null };
  const totalUsage = { inputTokens: 1200, outputTokens: 520, cost: 0.007 };
  let child, parent, client, task;
  beforeAll(async () => {
    const childScript = [{ text: 'Yes.', usage: [1000, 500] }];
    const prices = { input: 2, output: 10 };
    child = (await registerScriptedAgent(childScript, {}, { prices })).agent;
    const parentScript = createToolCallScript([child.slug.slice(0, 30), { input: 'a' }]);
    parent = (await registerScriptedAgent(parentScript, { tools: { agents: [child.slug] } })).agent;
    client = await baton.createClient({ agents: [parent.slug] });
    task = await parent.withKey(client.key).sendMessage();
  });

  test("include child tasks in a task's total", async () => {
    const { usage } = await getResource(`tasks/${task.id}`);
    expect(usage).toEqual({ own: parentUsage, total: totalUsage });
  });

  test('aggregate by client', async () => {
    const { items } = await getResource('usage?by=client');
    expect(items).toContainEqual({ key: client.id, ...totalUsage });
  });

  test('aggregate by agent', async () => {
    expect((await getResource(`usage?by=agent&client=${client.id}`)).items).toEqual([
      { key: child.slug, inputTokens: 1000, outputTokens: 500, cost: 0.007 },
      { key: parent.slug, ...parentUsage },
    ]);
  });
});

describe.each([{ tokens: 200 }, { cost: 0.2, period: 'day' }])(
  'an exhausted budget of %j',
  (budget) => {
    let agent, requests, limitedAgent, budgetPath;
    beforeEach(async () => {
      const prices = { input: 1000, output: 0 };
      ({ agent, requests } = await registerScriptedAgent(['Hi.'], {}, { prices }));
      const { id, key } = await baton.createClient();
      limitedAgent = agent.withKey(key);
      budgetPath = `budgets/${id}`;
      await baton.putResource(budgetPath, budget);
      for (let taskCount = 0; taskCount < 2; taskCount++)
        expect(getState(await limitedAgent.sendMessage())).toBe('COMPLETED');
    });

    test("fails the client's next task without using tokens", async () => {
      expect(getStatusText(await limitedAgent.sendMessage())).toMatch(/used up its budget/);
      expect(requests).toHaveLength(2);
      const { spent } = await getResource(budgetPath);
      expect(spent).toEqual({ inputTokens: 200, outputTokens: 20, cost: 0.2 });
    });

    test('does not affect other clients', async () => {
      expect(getState(await limitedAgent.sendMessage())).toBe('FAILED');
      expect(getState(await agent.sendMessage())).toBe('COMPLETED');
    });

    test('no longer applies once it is deleted', async () => {
      expect(getState(await limitedAgent.sendMessage())).toBe('FAILED');
      await baton.callAdminApi('DELETE', budgetPath);
      expect(getState(await limitedAgent.sendMessage())).toBe('COMPLETED');
    });
  },
);

const PRICES = { input: 1000, output: 1000 };
const NO_USAGE = { inputTokens: 0, outputTokens: 0, cost: null };
/** The mock's default usage at `PRICES`. */
const RESPONSE_USAGE = { inputTokens: 100, outputTokens: 10, cost: 0.11 };

/** Like `registerScriptedAgent`, but the `agent` authenticates as a new client with `budget`. */
async function registerBudgetedAgent(budget, script, agentConfig, modelSettings) {
  const settings = { prices: PRICES, ...modelSettings };
  const scripted = await registerScriptedAgent(script, agentConfig, settings);
  const { id: clientId, key } = await baton.createClient();
  await baton.putResource(`budgets/${clientId}`, budget);
  const getSpent = async () => (await getResource(`budgets/${clientId}`)).spent;
  return { ...scripted, agent: scripted.agent.withKey(key), clientId, getSpent };
}

describe('concurrent requests under a budget', () => {
  /** Sends 50 requests from one task on each of `nodes`. @returns The number that the model received. */
  async function countAllowedRequests(budget, nodes) {
    const reply = Promise.withResolvers();
    const script = () => reply.promise;
    const model = await baton.registerModel(llmProvider, script, { prices: PRICES });
    const agent = await baton.registerInlineAgent(async (turn) => {
      const generate = () =>
        turn.generate({ model: turn.input.text, input: 'x' }).catch(() => turn.progress('Refused'));
      await Promise.all(Array.from({ length: 50 }, generate));
      return 'Done.';
    });
    const { id, key } = await baton.createClient();
    await baton.putResource(`budgets/${id}`, budget);
    const tasks = nodes.map((node) => agent.withKey(key).withNode(node).sendMessage(model.slug));
    const countRefusals = async () => {
      const sql = 'SELECT events FROM task_events JOIN tasks ON id = task_id WHERE owner = $1';
      return JSON.stringify(await baton.runSql(sql, [id])).split('Refused').length - 1;
    };
    await waitUntil(
      async () => (await countRefusals()) + model.requests.length === 50 * nodes.length,
    );
    reply.resolve('Hi.');
    await Promise.all(tasks);
    return model.requests.length;
  }

  // Each estimate is slightly over 1000 tokens, which cost 1.
  test.each([{ tokens: 2500 }, { cost: 2.5 }])('stop at %j', async (budget) => {
    expect(await countAllowedRequests(budget, [baton.apiNode])).toBe(3);
  });

  test('are checked against the estimates of another node', async () => {
    const otherNode = await baton.startNode();
    try {
      expect(await countAllowedRequests({ tokens: 100 }, baton.apiNodes)).toBe(1);
    } finally {
      await otherNode.stop();
    }
  });
});

describe('an owner that cannot exist', () => {
  test('gets no budget', async () => {
    const { body } = await baton.callAdminApi('PUT', `budgets/${randomUUID()}`, { tokens: 1 });
    expect(body).toMatchObject({ status: 404, type: 'urn:baton:error:client-not-found' });
  });

  test.each(['tasks', 'usage'])('is rejected as a filter of %s', async (path) => {
    expect(await getResource(`${path}?client=app`)).toMatchObject({
      status: 400,
      errors: [{ field: 'client' }],
    });
  });
});

test.each(['anonymous', 'https://issuer.example#ada'])(
  'the owner %s, which is not a client, can have a budget and be a filter',
  async (owner) => {
    const client = encodeURIComponent(owner);
    await baton.putResource(`budgets/${client}`, { tokens: 1 });
    expect((await getResource(`tasks?client=${client}`)).items).toEqual([]);
  },
);

describe('a model without prices', () => {
  const unpriced = { prices: undefined };

  test('is refused under a cost budget', async () => {
    const { agent, modelSlug, requests } = await registerBudgetedAgent(
      { cost: 5 },
      ['Hi.'],
      {},
      unpriced,
    );
    expect(getStatusText(await agent.sendMessage())).toMatch(
      new RegExp(`"${modelSlug}" has no prices.*Set the model's prices`),
    );
    expect(requests).toEqual([]);
  });

  test('is refused as a fallback under a cost budget', async () => {
    const { slug: fallback, requests } = await baton.registerModel(llmProvider, ['Hi.']);
    const { agent } = await registerBudgetedAgent({ cost: 5 }, [{ status: 400 }], { fallback });
    expect(getStatusText(await agent.sendMessage())).toMatch(
      new RegExp(`HTTP 400.*"${fallback}" has no prices`),
    );
    expect(requests).toEqual([]);
  });

  test('is allowed under a token budget', async () => {
    const { agent } = await registerBudgetedAgent({ tokens: 5 }, ['Hi.'], {}, unpriced);
    expect(getState(await agent.sendMessage())).toBe('COMPLETED');
  });
});

describe('a budget that a failed request exhausts', () => {
  test('stops the retry', async () => {
    const script = [new Promise(() => {})];
    const { agent, requests } = await registerBudgetedAgent(
      { tokens: 1 },
      script,
      {},
      { timeoutMs: 1000 },
    );
    expect(getStatusText(await agent.sendMessage())).toMatch(/used up its budget/);
    expect(requests.length).toBeLessThanOrEqual(1);
  });

  test('stops the fallback', async () => {
    const { slug: fallback, requests } = await baton.registerModel(llmProvider, ['Hi.']);
    const script = [{ text: 'Half', finish: 'length' }];
    const { agent } = await registerBudgetedAgent({ tokens: 1 }, script, { fallback });
    expect(getStatusText(await agent.sendMessage())).toMatch(/used up its budget/);
    expect(requests).toEqual([]);
  });
});

describe('the estimated usage of a request', () => {
  test.each([
    ['an HTTP error', { status: 429, headers: { 'retry-after-ms': '1' } }],
    ['an error event', { events: [{ error: { message: 'Busy', type: 'server_error' } }] }],
  ])('is released after %s', async (_, reply) => {
    const { agent, getSpent } = await registerBudgetedAgent({ tokens: 1 }, [reply, 'Hi.']);
    const { id } = await agent.sendMessage();
    expect(await getSpent()).toEqual(RESPONSE_USAGE);
    expect((await getResource(`tasks/${id}`)).usage.own).toEqual(RESPONSE_USAGE);
  });

  test('is corrected to include the arguments of an incomplete tool call', async () => {
    const delta = { type: 'input_json_delta', partial_json: 'x'.repeat(400) };
    const content_block = { type: 'tool_use', id: 'toolu', name: 'askCaller', input: {} };
    const events = [
      { type: 'message_start', message: { id: 'msg', model: 'm', usage: { input_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_delta', index: 0, delta },
    ];
    const settings = { api: 'anthropic', retries: 0 };
    const { agent, getSpent } = await registerBudgetedAgent(
      { cost: 5 },
      [{ events }],
      {},
      settings,
    );
    await agent.sendMessage();
    expect((await getSpent()).outputTokens).toBe(100);
  });

  test('is released after a refused connection', async () => {
    const settings = { baseUrl: `http://127.0.0.1:${await findFreePort()}/v1`, retries: 0 };
    const { agent, clientId, getSpent } = await registerBudgetedAgent(
      { cost: 5 },
      [],
      {},
      settings,
    );
    expect(getStatusText(await agent.sendMessage())).toMatch(/ECONNREFUSED/);
    expect(await getSpent()).toEqual(NO_USAGE);
    expect((await getResource(`usage?client=${clientId}`)).items).toEqual([]);
  });

  test('is corrected on the day on which the request started', async () => {
    const reply = Promise.withResolvers();
    const { agent, requests, clientId } = await registerBudgetedAgent({ cost: 5 }, [reply.promise]);
    const { id } = await agent.submitMessage();
    await waitUntil(() => requests.length === 1);
    const day = '2020-01-31';
    await baton.runSql('UPDATE daily_usage SET day = $1 WHERE owner = $2', [day, clientId]);
    await baton.runSql('UPDATE task_usage SET reserved_on = $1 WHERE task_id = $2', [day, id]);
    reply.resolve('Hi.');
    await agent.waitUntilSettled(id);
    const { items } = await getResource(`usage?by=day&client=${clientId}`);
    expect(items).toEqual([{ key: day, ...RESPONSE_USAGE }]);
  });

  test('is corrected once if the connection is lost during the correction', async () => {
    const reply = Promise.withResolvers();
    const { agent, requests, getSpent } = await registerBudgetedAgent({ cost: 5 }, [reply.promise]);
    const { id } = await agent.submitMessage();
    await waitUntil(() => requests.length === 1);
    const client = new pg.Client(baton.env.DATABASE_URL);
    await client.connect();
    try {
      await client.query('BEGIN; LOCK daily_usage');
      reply.resolve('Hi.');
      const terminateWaiting = `SELECT pg_terminate_backend(pid) FROM pg_locks
        WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`;
      await waitUntil(async () => (await client.query(terminateWaiting)).rowCount > 0);
    } finally {
      await client.end();
    }
    await agent.waitUntilSettled(id);
    expect(await getSpent()).toEqual(RESPONSE_USAGE);
  });

  describe('that a crash interrupts', () => {
    let exhausted, sufficient, estimate;
    beforeAll(async () => {
      const script = [new Promise(() => {}), 'Hi.'];
      exhausted = await registerBudgetedAgent({ cost: 0.01 }, script);
      sufficient = await registerBudgetedAgent({ cost: 5 }, script);
      for (const scripted of [exhausted, sufficient]) {
        scripted.task = await scripted.agent.submitMessage();
        await waitUntil(() => scripted.requests.length === 1);
      }
      estimate = await sufficient.getSpent();
      await baton.apiNode.kill();
      await baton.startNode();
    });

    test('counts toward the budget', async () => {
      const task = await exhausted.agent.waitUntilSettled(exhausted.task.id);
      expect(getStatusText(task)).toMatch(/used up its budget/);
      expect(exhausted.requests).toHaveLength(1);
    });

    test('is added to the usage of the repeated request', async () => {
      const { id } = await sufficient.agent.waitUntilSettled(sufficient.task.id);
      const expected = {
        inputTokens: estimate.inputTokens + 100,
        outputTokens: 1010,
        cost: expect.closeTo(estimate.cost + 0.11),
      };
      expect(estimate.inputTokens).toBeGreaterThan(0);
      expect(await sufficient.getSpent()).toEqual(expected);
      expect((await getResource(`tasks/${id}`)).usage.own).toEqual(expected);
    });
  });
});
