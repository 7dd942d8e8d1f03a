import { readFileSync, writeFileSync } from 'node:fs';
import { useTestCluster } from '../../support/test-cluster.js';

const COMMITTED_DOCUMENT_URL = new URL('../../../docs/openapi.json', import.meta.url);
/** The method and path of each operation ID of the first release. Generated clients use them. */
const FIRST_RELEASE_OPERATIONS_URL = new URL('first-release-operations.json', import.meta.url);

const baton = useTestCluster({ PUBLIC_URL: 'http://127.0.0.1:4100' });

describe('the served OpenAPI document', () => {
  let document;
  beforeAll(async () => (document = await (await fetch(`${baton.url}/admin/openapi.json`)).json()));

  test('equals docs/openapi.json (regenerate it with npm run openapi)', () => {
    const text = `${JSON.stringify(document, null, 1)}\n`;
    if (process.env.WRITE_OPENAPI) writeFileSync(COMMITTED_DOCUMENT_URL, text);
    expect(readFileSync(COMMITTED_DOCUMENT_URL, 'utf8')).toBe(text);
  });

  test('keeps every operation ID of the first release on the same route', () => {
    const routesByOperationId = {};
    for (const [path, operations] of Object.entries(document.paths)) {
      for (const [method, { operationId }] of Object.entries(operations))
        routesByOperationId[operationId] = `${method.toUpperCase()} ${path}`;
    }
    const expected = JSON.parse(readFileSync(FIRST_RELEASE_OPERATIONS_URL, 'utf8'));
    expect(routesByOperationId).toMatchObject(expected);
  });

  test('describes the request body of an agent definition', () => {
    expect(document.paths['/admin/v1/agents/{slug}'].put.requestBody).toBeDefined();
  });

  test('defines every schema that it references', () => {
    const references = JSON.stringify(document).match(/(?<="#\/components\/schemas\/)\w+/g);
    expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(references));
  });

  test('is rendered by Swagger UI at /admin/docs', async () => {
    expect(await (await fetch(`${baton.url}/admin/docs`)).text()).toContain('swagger-ui');
  });
});
