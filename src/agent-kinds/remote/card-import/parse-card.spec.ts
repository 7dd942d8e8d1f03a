import { parseCard } from './parse-card.js';

const url = 'http://agents.example/a';
const parseCardWith = (fields, config = {}) =>
  parseCard({ name: 'Lamp', url, skills: [], ...fields }, config);

test.each([
  ['False', false],
  ['True', true],
  [null, false],
  [1, true],
])('parses streaming: %j as %s', (streaming, expected) => {
  expect(parseCardWith({ capabilities: { streaming } }).streaming).toBe(expected);
});

test('normalizes key casing, nulls, shorthand modes and duplicate skill IDs', () => {
  const { profile } = parseCardWith({
    Description: 'Lights',
    version: 2,
    provider: { organization: 'Acme', url: null },
    default_input_modes: 'text',
    DefaultOutputModes: ['json', 'whatever'],
    skills: [{ id: 'on', tags: null, input_modes: ['image'] }, { id: 'on' }, { name: 'Dim' }],
    capabilities: { extensions: [{ uri: 'urn:x', required: 'true' }] },
  });
  expect(profile).toMatchObject({
    description: 'Lights',
    version: '2',
    provider: undefined,
    defaultInputModes: ['text/plain'],
    defaultOutputModes: undefined,
    skills: [{ id: 'on', tags: [], inputModes: ['image/*'] }, { id: 'on-2' }, { id: 'Dim' }],
    extensions: [{ uri: 'urn:x', required: true }],
  });
});

test.each([
  [{}, [url, 'JSONRPC', '0.3']],
  [{ protocol_version: '1.0', preferred_transport: 'http+json' }, [url, 'HTTP+JSON', '0.3']],
  [{ url: null, supportedInterfaces: [{ url }] }, [url, 'JSONRPC', '1.0']],
  [
    {
      protocolVersion: '0.3.0',
      supportedInterfaces: [{ url: 'far:443', protocolBinding: 'GRPC', protocolVersion: '1.0' }],
    },
    ['https://far:443', 'GRPC', '1.0'],
  ],
  [
    {
      preferredTransport: 'MQTT',
      additionalInterfaces: [{ url: `${url}/rest`, transport: 'REST' }],
    },
    [`${url}/rest`, 'HTTP+JSON', '0.3'],
  ],
])('selects for %j the interface %j', (fields, expected) => {
  const selected = parseCardWith(fields).interface;
  expect([selected.url, selected.binding, selected.protocolVersion]).toEqual(expected);
});

test.each([
  [{ security: [{ bearer: [] }] }, true],
  [{ security_requirements: [{ schemes: { oauth: { list: ['read'] } } }] }, true],
  [{ securityRequirements: [], security: { key: [] } }, true],
  [{ securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'k' } } }, true],
  [{ authentication: { schemes: ['Bearer'] } }, true],
  [{ authentication: { schemes: ['public'] }, security: null }, false],
  [{ security: [{}, { bearer: [] }] }, false],
])('parses %j as security.required: %s', (fields, required) => {
  expect(parseCardWith(fields).security.required).toBe(required);
});

test.each([
  [{ url: null }, 'it names no URL. Set config.endpoint'],
  [{ url: '${host}/a2a' }, 'is invalid'],
  [{ name: '${agent.name}' }, 'placeholders'],
  [{ preferredTransport: 'MQTT' }, 'offers only MQTT'],
  [{ skills: null, capabilities: [{ name: 'docs' }] }, 'not an A2A agent card'],
])('rejects %j with "%s"', (fields, expectedError) => {
  expect(() => parseCardWith(fields)).toThrow(expectedError);
});
