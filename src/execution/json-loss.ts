import { z } from 'zod';
import type { Part } from '../protocol/types.js';

/** Deeper values are circular, or close to overflowing the stack of `JSON.stringify`. */
const MAX_DEPTH = 1500;

interface Loss {
  /** The path to the value, innermost key first. */
  reversedPath: PropertyKey[];
  description: string;
}

/**
 * Checks that serializing `value` as JSON loses no data. Omitting a method or an `undefined`
 * property is not a loss, nor is the conversion by a `toJSON` method, as of a `Date`.
 *
 * @param name Names `value` in the error message.
 * @throws TypeError with the path of the first value that would be lost.
 */
export function assertLosslessJson(value: unknown, name: string): void {
  const loss = findLoss(value, 0);
  if (!loss) return;
  const path = z.core.toDotPath(loss.reversedPath.reverse().slice(0, 20));
  throw new TypeError(
    `${name}${path && ` at ${path}`} is ${loss.description}, which JSON cannot represent. Convert it to plain data.`,
  );
}

/** Checks the values of the data parts. */
export function assertLosslessParts(parts: Part[]): void {
  for (const { data } of parts) if (data !== undefined) assertLosslessJson(data, 'a data part');
}

function findLoss(value: unknown, depth: number): Loss | undefined {
  const description = depth > MAX_DEPTH ? 'circular' : describeLoss(value);
  if (description) return { reversedPath: [], description };
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return undefined;
  if (hasToJson(value)) return findLoss(value.toJSON(), depth + 1);
  const isArray = Array.isArray(value);
  for (const [key, item] of isArray ? value.entries() : Object.entries(value)) {
    if (!isArray && typeof item === 'function') continue;
    const loss = findLoss(item, depth + 1);
    if (!loss) continue;
    loss.reversedPath.push(key);
    return loss;
  }
  return undefined;
}

/** Examines only `value` itself, not its properties. */
function describeLoss(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  if (value instanceof Date && Number.isNaN(value.getTime())) return 'an invalid Date';
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === null || Object.getPrototypeOf(prototype) === null || hasToJson(value))
    return undefined;
  // Built-in classes, and classes with getters or only private fields, keep their data out of JSON's reach.
  const isBuiltIn = Object.prototype.toString.call(value) !== '[object Object]';
  const hasGetter = Object.values(Object.getOwnPropertyDescriptors(prototype)).some(
    (item) => 'get' in item,
  );
  const isOpaque = isBuiltIn || hasGetter || Object.keys(value).length === 0;
  return isOpaque ? `an instance of ${value.constructor.name}` : undefined;
}

function hasToJson(value: object): value is { toJSON(): unknown } {
  return 'toJSON' in value && typeof value.toJSON === 'function';
}
