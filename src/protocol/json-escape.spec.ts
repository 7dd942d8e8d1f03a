import { parseJson } from '../common/json.js';
import { escapeJson, JsonStreamEscaper, unescapeJson } from './json-escape.js';

const DOCUMENTS = [
  '{"id":9100000000000000123,"list":[-9100000000000000123,1,2.5e3,6e23]}',
  '{"a":9100000000000000123.0,"b":9.100000000000000123e18}',
  '{\r\n  "é":\r\n9100000000000000123\r\n}',
  String.raw`{"a":"\\","b":"\" 9100000000000000123","c":9100000000000000123}`,
  '{"a":"\u2028, 9100000000000000123","b":0.12345678901234567890}',
  '{"__proto__":9100000000000000123,"a":"__proto__","b":{"__proto__" :{}}}',
];

describe('escaped JSON', () => {
  test.each(DOCUMENTS)('is restored as parseJson parses %j', (json) => {
    const value: unknown = unescapeJson(JSON.parse(escapeJson(json)));
    expect(JSON.stringify(value)).toBe(JSON.stringify(parseJson(json)));
  });

  test.each(DOCUMENTS)('is the same if %j arrives byte by byte', (json) => {
    const escaper = new JsonStreamEscaper();
    const chunks = [...Buffer.from(json)].map((byte) => escaper.write(Uint8Array.of(byte)));
    expect(chunks.join('') + escaper.flush()).toBe(escapeJson(json));
  });

  test('keeps the id of a server-sent event', () => {
    const event = 'id: 9100000000000000123\ndata: {}\n\n';
    expect(escapeJson(event)).toBe(event);
  });

  test('is rejected with the field of a number that overflows a double', () => {
    const value: unknown = JSON.parse(escapeJson('{"amount":1e999}'));
    expect(() => unescapeJson(value)).toThrow('"amount"');
  });
});
