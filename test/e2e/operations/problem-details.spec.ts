import { randomUUID } from 'node:crypto';
import { useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

describe("a problem's type names its error code", () => {
  test.each([
    ['agent-not-found', 404, 'GET', 'agents/missing'],
    ['task-not-found', 404, 'GET', `tasks/${randomUUID()}`],
    ['model-not-found', 404, 'DELETE', 'models/missing'],
    ['route-not-found', 404, 'GET', 'missing'],
    ['validation-failed', 400, 'PUT', 'agents/invalid', {}],
    ['credentials-required', 401, 'GET', 'agents', undefined, null],
    ['credentials-invalid', 401, 'GET', 'agents', undefined, 'wrong-key'],
  ])('%s has status %d', async (code, status, ...request) => {
    const { body } = await baton.callAdminApi(...request);

    expect(body).toMatchObject({ type: `urn:baton:error:${code}`, status });
  });

  test('role-required has status 403', async () => {
    const { key } = await baton.createClient();

    const { body } = await baton.callAdminApi('GET', 'agents', undefined, key);

    expect(body).toMatchObject({ type: 'urn:baton:error:role-required', status: 403 });
  });
});

describe('input that a route would ignore', () => {
  let operations;

  beforeAll(async () => {
    const { paths } = await (await fetch(`${baton.url}/admin/openapi.json`)).json();
    operations = Object.entries(paths).flatMap(([template, operationsByMethod]) =>
      Object.entries(operationsByMethod).map(([method, { parameters = [], requestBody }]) => ({
        method: method.toUpperCase(),
        path: template.replace('/admin/v1/', '').replace(/\{\w+\}/g, randomUUID()),
        queryNames: parameters.filter((item) => item.in === 'query').map(({ name }) => name),
        requestBody,
      })),
    );
  });

  async function expectViolation({ method, path }, query, body, violation) {
    const { status, body: problem } = await baton.callAdminApi(method, `${path}?${query}`, body);
    expect({ method, path, status, errors: problem.errors }).toEqual({
      method,
      path,
      status: 400,
      errors: expect.arrayContaining([violation]),
    });
  }

  test('every route rejects an unknown parameter, and names the known ones', async () => {
    expect(operations.length).toBeGreaterThan(40);
    for (const operation of operations) {
      const knownNames = operation.queryNames.toSorted().join(', ') || 'none';
      const description = `is not a query parameter of this route (known: ${knownNames})`;
      const violation = { field: 'status', description };
      await expectViolation(operation, 'status=failed', undefined, violation);
    }
  });

  test.each([
    ['an empty', (name) => `${name}=`, 'must have a value, or be omitted'],
    ['a repeated', (name) => `${name}=1&${name}=1`, 'must be given only once'],
  ])('every route rejects %s parameter', async (_, buildQuery, description) => {
    for (const operation of operations) {
      for (const field of operation.queryNames)
        await expectViolation(operation, buildQuery(field), undefined, { field, description });
    }
  });

  test('every route rejects an unknown field in its body, even if it takes no body', async () => {
    for (const operation of operations.filter(({ method }) => method !== 'GET')) {
      const violation = operation.requestBody
        ? { field: 'body', description: expect.stringContaining('dryRun') }
        : { field: 'dryRun', description: 'is not allowed, because this route takes no body' };
      // An agent's other fields are checked only if its `kind` is valid.
      const fields = operation.path.startsWith('agents/') ? { kind: 'module' } : {};
      await expectViolation(operation, '', { ...fields, dryRun: true }, violation);
    }
  });

  test.each(['GET', 'POST', 'DELETE'])('%s /admin/session rejects a parameter', async (method) => {
    const response = await fetch(`${baton.url}/admin/session?x=1`, { method });
    expect(await response.json()).toMatchObject({ status: 400, errors: [{ field: 'x' }] });
  });

  test('a route that takes no body accepts an empty object', async () => {
    const { slug } = await baton.registerModuleAgent('echo.mjs');
    expect((await baton.callAdminApi('POST', `agents/${slug}/disable`, {})).status).toBe(200);
  });
});

describe('a key that is also a property of every JavaScript object', () => {
  const model = { api: 'anthropic', baseUrl: 'https://model.invalid', model: 'm' };
  const createAgent = (fields) => ({ kind: 'llm', config: { model: 'keys' }, ...fields });
  const cases = [
    ['models/keys', 'options', (options) => ({ ...model, options })],
    [
      'agents/keys',
      'capabilities.extensions[0].params',
      (params) => createAgent({ capabilities: { extensions: [{ uri: 'urn:a', params }] } }),
    ],
    [
      'agents/keys',
      'config.schema.properties',
      (properties) => createAgent({ config: { model: 'keys', schema: { properties } } }),
    ],
  ];
  beforeAll(() => baton.putResource('models/keys', model));

  test.each(cases)('is stored in %s %s', async (path, _, createBody) => {
    const value = { constructor: { type: 'string' }, prototype: { type: 'string' } };
    await baton.putResource(path, createBody(value));
    const { body } = await baton.callAdminApi('GET', path);
    expect(JSON.stringify(body)).toContain(JSON.stringify(value));
  });

  test.each([...cases, ['models/keys', 'headers', (headers) => ({ ...model, headers })]])(
    'is rejected in %s %s if it is __proto__',
    async (path, field, createBody) => {
      const { body } = await baton.callAdminApi('PUT', path, createBody({ ['__proto__']: 'a' }));
      expect(body).toMatchObject({ status: 400, errors: [{ field: `${field}.__proto__` }] });
    },
  );
});
