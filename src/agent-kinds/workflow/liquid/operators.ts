import { isDeepStrictEqual } from 'node:util';
import { type Comparable, Drop, toValue, toValueSync } from 'liquidjs';
import { areEqualDecimals, compareDecimals, isNumber, parseDecimal } from './decimal.js';
import { compareIsoDates, parseIsoDate } from './iso-date.js';
import {
  abbreviate,
  createTypeError,
  describeOperand,
  isEmptyField,
  isMissing,
  listItems,
  NIL,
  type Operand,
  requireValue,
} from './operand.js';

type Comparison = (left: Operand, right: Operand, expression: string) => boolean;

/** The binary operators, except `and` and `or`, which do not always evaluate both operands. */
export const COMPARISONS: Record<string, Comparison> = {
  '==': (left, right, expression) => equalsAny(left, [right], expression),
  '!=': (left, right, expression) => !equalsAny(left, [right], expression),
  '<': (...args) => compareOperands(...args) < 0,
  '<=': (...args) => compareOperands(...args) <= 0,
  '>': (...args) => compareOperands(...args) > 0,
  '>=': (...args) => compareOperands(...args) >= 0,
  contains: containsValue,
};

/**
 * As in Liquid, only `false`, `null` and a missing value are falsy.
 *
 * @throws Error for the string "false", which would otherwise count as true.
 */
export function isTruthy({ value, source }: Operand): boolean {
  if (typeof value === 'string' && parseBoolean(value) === false)
    throw new Error(
      `${abbreviate(source)} is the string "false", not a boolean; compare it with true or nil`,
    );
  return (toValue(value) ?? false) !== false;
}

/** @throws Error unless both operands are numbers or plain decimal strings, or both are ISO dates. */
export function compareOperands(left: Operand, right: Operand, expression: string): number {
  const [leftDecimal, rightDecimal] = [left.value, right.value].map(parseDecimal);
  if (leftDecimal && rightDecimal) return compareDecimals(leftDecimal, rightDecimal);
  const [leftDate, rightDate] = [left.value, right.value].map(parseIsoDate);
  if (!leftDate || !rightDate)
    throw createTypeError(expression, 'two numbers or two ISO dates', left, right);
  const order = compareIsoDates(leftDate, rightDate);
  if (order !== undefined) return order;
  throw new Error(
    `${abbreviate(expression)} is ambiguous, because only one date has a time or a UTC offset`,
  );
}

/** @throws Error if no candidate is equal, and one pairs a number with a non-numeric string. */
export function equalsAny(operand: Operand, candidates: Operand[], expression: string): boolean {
  let incomparable: Operand | undefined;
  for (const candidate of candidates) {
    const isEqual = areEqual(operand.value, candidate.value);
    if (isEqual) return true;
    if (isEqual === undefined && !isEmptyField(candidate)) incomparable ??= candidate;
  }
  if (!incomparable || isEmptyField(operand)) return false;
  const description = [operand, incomparable].map(describeOperand).join(' and ');
  throw new Error(
    `${abbreviate(expression)} compares a number with a non-numeric string: ${description}`,
  );
}

/** Builds a value for which Liquid's own equality tests, as in `case` and `where`, call `equals`. */
export function toComparable(equals: (other: unknown) => boolean): Comparable {
  const isOrdered = () => false;
  return { equals, gt: isOrdered, geq: isOrdered, lt: isOrdered, leq: isOrdered };
}

/**
 * Two decimal strings are compared as text, because IDs such as "007" and "7" differ.
 *
 * @returns `undefined` if the result depends on a number and a non-numeric string.
 */
export function areEqual(left: unknown, right: unknown): boolean | undefined {
  if (left === right) return true;
  if (isLiteral(left)) return toValueSync(left.equals(right)) as boolean;
  if (isLiteral(right)) return areEqual(right, left);
  if (isMissing(left) || isMissing(right)) return isMissing(left) && isMissing(right);
  if (isNumber(left) || isNumber(right)) {
    const other = isNumber(left) ? right : left;
    if (typeof other === 'string' && !parseDecimal(other)) return undefined;
    return areEqualDecimals(left, right);
  }
  if (typeof left === 'boolean' || typeof right === 'boolean')
    return parseBoolean(left) === parseBoolean(right);
  if (Array.isArray(left) && Array.isArray(right)) {
    if (left.length !== right.length) return false;
    const results = left.map((item, index) => areEqual(item, right[index]));
    if (results.includes(false)) return false;
    return results.includes(undefined) ? undefined : true;
  }
  const leftDate = parseIsoDate(left);
  const rightDate = leftDate && parseIsoDate(right);
  return rightDate ? compareIsoDates(leftDate, rightDate) === 0 : isDeepStrictEqual(left, right);
}

function containsValue(left: Operand, right: Operand, expression: string): boolean {
  if (left.value === NIL) return false;
  if (Array.isArray(left.value)) {
    requireValue(right);
    return equalsAny(right, listItems(left), expression);
  }
  if (typeof left.value !== 'string') throw createTypeError(expression, 'a string or a list', left);
  if (right.value === NIL) return false;
  if (typeof right.value !== 'string' && !isNumber(right.value))
    throw createTypeError(expression, 'a string or a number to search for', right);
  return left.value.includes(String(right.value));
}

/** Whether `value` is `nil`, `blank` or `empty`, each of which defines its own equality. */
function isLiteral(value: unknown): value is Comparable {
  return value instanceof Drop && 'equals' in value;
}

function parseBoolean(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  const text = typeof value === 'string' ? value.trim().toLowerCase() : '';
  return text === 'true' || text === 'false' ? text === 'true' : undefined;
}
