import * as fc from 'fast-check';
import { calculate } from './decimal-arithmetic.js';

describe('calculate', () => {
  test.each([
    [19.99, 'times', 100, 1999],
    [0.1, 'plus', 0.2, 0.3],
    [100.1, 'minus', 100, 0.1],
    [0.3, 'divided_by', 0.1, 3],
    [1, 'divided_by', 3, 1 / 3],
    [-0.7, 'modulo', 0.2, 0.1],
    [1e-7, 'plus', 0, 1e-7],
    [1, 'divided_by', 0, NaN],
  ])('%d %s %d is %d', (left, name, right, expected) => {
    expect(calculate(name, left, right)).toBe(expected);
  });

  test('adds any two amounts in cents exactly', () => {
    const cents = fc.integer({ min: -1e12, max: 1e12 });
    const property = fc.property(cents, cents, (left, right) => {
      expect(calculate('plus', left / 100, right / 100)).toBe((left + right) / 100);
    });
    fc.assert(property, { seed: 1 });
  });
});
