import { evalToken, Tokenizer, toValue } from 'liquidjs';
import { isOptionalField } from '../step-outcome.js';
import { areEqualDecimals, isNumber, parseDecimal } from './decimal.js';
import { parseIsoDate } from './iso-date.js';
import type { StrictContext } from './strict-context.js';

/** A value, with the text of the expression that produced it for error messages. */
export interface Operand {
  value: unknown;
  source: string;
  /** The value comes from a field that may be empty, such as one of a skipped step. */
  isOptional?: boolean;
}

/** Liquid's `nil`. It represents an empty optional field and, unlike `null`, may be printed. */
export const NIL = evalToken(new Tokenizer('nil').readValue(), undefined as never);

const MAX_SOURCE_LENGTH = 120;

export function createOperand(value: unknown, source: string, isOptional = false): Operand {
  return { value: isOptional ? (value ?? NIL) : value, source, isOptional };
}

/** Whether the operand is an optional field without a value, such as a skipped step's `text`. */
export function isEmptyField({ value, isOptional }: Operand): boolean {
  return value === NIL || (!!isOptional && value === '');
}

export function isMissing(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

/** Reads the nested property `keys` of `root`. */
export function readPath(
  root: unknown,
  keys: unknown[],
  source: string,
  context: StrictContext,
): Operand {
  let value = root;
  let isOptional = false;
  for (const key of keys) {
    if (value === NIL) break;
    isOptional ||= isOptionalField(value, key);
    value = context.readProperty(value as object, key as string, abbreviate(source));
  }
  return createOperand(value, source, isOptional || value === NIL);
}

/** Returns the items of a list. As in Liquid, any other value counts as a list of one item. */
export function listItems(operand: Operand): Operand[] {
  if (!Array.isArray(operand.value)) return operand.value === NIL ? [] : [operand];
  const source = `an item of ${operand.source}`;
  return operand.value.map((value: unknown) => ({ value, source }));
}

/** @throws Error if the value is missing or `null`. */
export function requireValue(operand: Operand): unknown {
  if (isMissing(operand.value)) throw new Error(describeOperand(operand));
  return operand.value;
}

/**
 * Converts Liquid's literals to plain values.
 *
 * @throws Error if the value or one of its items is missing. It may be `null`.
 */
export function requireJson(operand: Operand): unknown {
  if (operand.value === undefined) throw new Error(describeOperand(operand));
  return Array.isArray(operand.value)
    ? listItems(operand).map(requireJson)
    : toValue(operand.value);
}

/** @throws Error unless the value is a number or a plain decimal string that fits in a double. */
export function requireNumber(operand: Operand, expression: string): number {
  if (!parseDecimal(operand.value)) throw createTypeError(expression, 'a number', operand);
  const number = Number(operand.value);
  if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && areEqualDecimals(number, operand.value))
    return number;
  throw new Error(`${abbreviate(operand.source)} has too many digits for arithmetic`);
}

export function createTypeError(expression: string, expected: string, ...actual: Operand[]): Error {
  const description = actual.map(describeOperand).join(' and ');
  return new Error(`${abbreviate(expression)} requires ${expected}, but ${description}`);
}

export function abbreviate(source: string): string {
  return source.length > MAX_SOURCE_LENGTH ? `${source.slice(0, MAX_SOURCE_LENGTH)}...` : source;
}

/** Names the operand and its type. It omits the value, which may be large or confidential. */
export function describeOperand({ source, value }: Operand): string {
  return `${abbreviate(source)} is ${describeType(value)}`;
}

function describeType(value: unknown): string {
  if (value === undefined) return 'missing';
  if (value === null) return 'null';
  if (value === NIL) return 'empty';
  if (toValue(value) === '') return 'an empty string';
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object') return 'an object';
  if (typeof value === 'boolean') return 'a boolean';
  if (isNumber(value)) return 'a number';
  if (parseDecimal(value)) return 'a decimal string';
  return parseIsoDate(value) ? 'an ISO date' : 'a non-numeric string';
}
