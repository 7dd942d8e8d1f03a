import * as fc from 'fast-check';
import { parseJson } from './json.js';

describe('parseJson', () => {
  test.each([
    ['9100000000000000123', 9100000000000000123n],
    ['-9100000000000000123', -9100000000000000123n],
    ['9007199254740991', 9007199254740991],
    ['9100000000000000000', 9100000000000000000],
    ['1e21', 1e21],
    ['9100000000000000123.0', 9100000000000000123n],
    ['9223372036854775808.0', 9223372036854775808n],
    ['-9.100000000000000123e18', -9100000000000000123n],
    ['9.007199254740993E+15', 9007199254740993n],
    ['0.09100000000000000123e21', 91000000000000001230n],
    ['91000000000000001230e-1', 9100000000000000123n],
    ['9100000000000000000.0', 9100000000000000000],
    ['5.97e24', 5.97e24],
    ['5.9700000000000003e+24', 5.97e24],
    ['0.12345678901234567890', 0.12345678901234568],
    ['"9100000000000000123"', '9100000000000000123'],
  ])('parses %s', (text, expected) => {
    expect(parseJson(`{"ids": [${text}]}`)).toEqual({ ids: [expected] });
  });

  test('keeps the digits of any integer through a round trip', () => {
    const property = fc.property(fc.bigInt(-(10n ** 30n), 10n ** 30n), (integer) => {
      const text = `{"id":${integer}}`;
      expect(JSON.stringify(parseJson(text))).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });

  test('returns any double in exponential notation as that double', () => {
    const doubles = fc.double({ noNaN: true, noDefaultInfinity: true }).filter(Boolean);
    const property = fc.property(doubles, fc.constantFrom(undefined, 16), (value, length) => {
      expect(parseJson(value.toExponential(length))).toBe(value);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test.each(['12345678901234567.89', '-1.234567890123456789e16'])(
    'names the field of %s, whose fraction would be lost',
    (text) => {
      expect(() => parseJson(`{"amount":${text}}`)).toThrow('the field "amount" is beyond 2^53');
    },
  );

  test('keeps a __proto__ key beside a large integer', () => {
    const text = '{"__proto__":{"id":9100000000000000123}}';
    expect(JSON.stringify(parseJson(text))).toBe(text);
  });

  test.each(['1e999', '9'.repeat(1001)])(
    'names the field of a number out of range (%#)',
    (text) => {
      expect(() => parseJson(`{"amount":${text}}`)).toThrow('the field "amount" is too large');
    },
  );
});
