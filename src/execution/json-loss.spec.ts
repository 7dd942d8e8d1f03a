import * as fc from 'fast-check';
import { assertLosslessJson } from './json-loss.js';

class Order {
  id = 1;
}

class Opaque {
  currency = 'EUR';
  #id = 1;
  get id() {
    return this.#id;
  }
}

const circular = {};
circular.self = circular;

describe('assertLosslessJson', () => {
  test.each([
    [{ rates: new Map() }, 'result at rates is an instance of Map'],
    [[1, new Set()], 'result at [1] is an instance of Set'],
    [{ order: { total: NaN } }, 'result at order.total is NaN'],
    [new Response(), 'result is an instance of Response'],
    [new Uint8Array(1), 'result is an instance of Uint8Array'],
    [new Error('x'), 'result is an instance of Error'],
    [new Opaque(), 'result is an instance of Opaque'],
    [{ toJSON: () => new Map() }, 'result is an instance of Map'],
    [new Date(NaN), 'result is an invalid Date'],
    [() => {}, 'result is a function'],
    [circular, 'is circular'],
  ])('names the value that would be lost (%#)', (value, message) => {
    expect(() => assertLosslessJson(value, 'result')).toThrow(message);
  });

  test.each([
    undefined,
    new Date(0),
    Buffer.from('x'),
    new Order(),
    1n,
    { id: undefined, run() {} },
  ])('accepts a value that JSON converts without losing data (%#)', (value) => {
    expect(() => assertLosslessJson(value, 'result')).not.toThrow();
  });

  test('accepts any JSON value', () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      expect(() => assertLosslessJson(value, 'result')).not.toThrow();
    });
    fc.assert(property, { seed: 1 });
  });
});
