import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

async function searchAgents(query, key = ADMIN_KEY) {
  const response = await fetch(`${baton.url}/a2a?${query}`, {
    headers: key ? { 'X-API-Key': key } : {},
  });
  return response.json();
}
const searchSlugs = async (...args) => (await searchAgents(...args)).items.map(({ slug }) => slug);

beforeAll(async () => {
  const textOnly = { defaultInputModes: ['text'] };
  const definitions = {
    fx: {
      ...textOnly,
      name: 'Currency converter',
      description: 'By the IT DealDesk',
      skills: [{ id: 'convert', tags: ['Finance'], examples: ['100 dollars in euros'] }],
    },
    trips: {
      ...textOnly,
      description: 'Plans trips, with cafés and currencies',
      access: 'public',
      capabilities: { streaming: false },
    },
    weather: {
      ...textOnly,
      name: '天气助手',
      description: '查询城市的天气预报',
      skills: [{ id: 'map', tags: ['finance', 'geo'], inputModes: ['image'] }],
    },
    secret: { ...textOnly, access: 'hidden', skills: [{ id: 'payroll', authenticatedOnly: true }] },
    'bearer-only': { securitySchemes: ['bearer'] },
    disabled: { name: 'Currency, disabled', enabled: false },
  };
  for (const [slug, definition] of Object.entries(definitions))
    await baton.registerModuleAgent('echo.mjs', definition, slug);
});

describe('search', () => {
  test.each([
    ['q=currencies', ['fx', 'trips']],
    ['q=converting currency', ['fx']],
    ['q=how many euros is a pound', ['fx']],
    ['q=it', ['fx']],
    ['q=desk', ['fx']],
    ['q=CAFE', ['trips']],
    ['q=天气', ['weather']],
    ['q=报', ['weather']],
    ['q=北京明天的天气', ['weather']],
    ['q=payroll', []],
    ["q=' %26 ! :* %00", []],
    ['tag=FINANCE', ['fx', 'weather']],
    ['tag=finance&tag=geo&q=', ['weather']],
    ['mode=image/png', ['weather']],
    ['mode=image', ['weather']],
    ['capability=streaming&q=currency', ['fx']],
    ['health=unhealthy', []],
  ])('for %s, returns %j', async (query, expected) => {
    expect(await searchSlugs(query)).toEqual(expected);
  });
});

describe('visibility', () => {
  test('lists only public agents to an anonymous caller', async () => {
    expect(await searchSlugs('', null)).toEqual(['trips']);
  });

  test('lists only the agents that the key can call', async () => {
    const { key } = await baton.createClient({ agents: ['secret', 'bearer-only'] });
    expect(await searchSlugs('', key)).toEqual(['secret', 'trips']);
  });

  test('returns 401 for an invalid key', async () => {
    expect((await searchAgents('', 'wrong')).status).toBe(401);
  });
});

describe('results', () => {
  test('describe each agent', async () => {
    expect((await searchAgents('limit=3')).items[0]).toMatchObject({
      url: `${baton.url}/a2a/fx/`,
      name: 'Currency converter',
      health: 'healthy',
    });
  });

  test('are paginated by cursor', async () => {
    const { nextCursor } = await searchAgents('limit=3');
    expect(await searchSlugs(`cursor=${nextCursor}`)).toEqual(['weather']);
  });
});
