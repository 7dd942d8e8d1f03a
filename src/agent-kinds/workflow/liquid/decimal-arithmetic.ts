import { type Decimal, parseDecimal } from './decimal.js';

/** More digits of a quotient than a double holds. */
const QUOTIENT_DIGITS = 40;

/** Takes two integers in units of 10^-scale, and returns the result with its own scale. */
type Operation = (left: bigint, right: bigint, scale: number) => [units: bigint, scale: number];

const OPERATIONS = {
  plus: (left, right, scale) => [left + right, scale],
  minus: (left, right, scale) => [left - right, scale],
  times: (left, right, scale) => [left * right, 2 * scale],
  modulo: (left, right, scale) => [((left % right) + right) % right, scale],
  divided_by: (left, right, scale) => [
    (left * 10n ** BigInt(QUOTIENT_DIGITS + scale)) / right,
    QUOTIENT_DIGITS + scale,
  ],
} satisfies Record<string, Operation>;

type OperationName = keyof typeof OPERATIONS;

export function isDecimalOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}

/**
 * Calculates with the decimal values of two finite numbers, so that 19.99 times 100 is 1999.
 *
 * @returns The double that is closest to the exact result, or NaN for a division by zero.
 */
export function calculate(name: OperationName, left: number, right: number): number {
  if (right === 0 && (name === 'divided_by' || name === 'modulo')) return NaN;
  const decimals = [left, right].map(parseDecimal) as Decimal[];
  const scale = Math.max(0, ...decimals.map(({ digits, exponent }) => digits.length - exponent));
  const [leftUnits = 0n, rightUnits = 0n] = decimals.map(
    ({ sign, digits, exponent }) => BigInt(sign) * BigInt(digits.padEnd(exponent + scale, '0')),
  );
  const [units, resultScale] = OPERATIONS[name](leftUnits, rightUnits, scale);
  return Number(`${units}e-${resultScale}`);
}
