import { z } from 'zod';
import { isObject } from '../common/is-object.js';

/**
 * The schema of a protobuf message in JSON. As ProtoJSON specifies, a field may use its snake_case
 * name, and null means unset, except in `data`, where null is a value. Unknown fields are dropped
 * (A2A §5.7).
 */
export function protoObject<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess(normalizeFields, z.object(shape));
}

function normalizeFields(value: unknown): unknown {
  if (!isObject(value)) return value;
  const isUnset = (key: string) => value[key] === null && key !== 'data';
  const keys = Object.keys(value);
  if (!keys.some((key) => isUnset(key) || key.includes('_'))) return value;
  return Object.fromEntries(
    keys.filter((key) => !isUnset(key)).map((key) => [toCamelCase(key), value[key]]),
  );
}

function toCamelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/** The schema of an enum, by name or by number. The first of `names` has the number 1. */
export function protoEnum<const Name extends string>(names: readonly Name[]) {
  return z.preprocess(
    (value) => (typeof value === 'number' ? (names[value - 1] ?? value) : value),
    z.enum(names, `must be one of ${names.join(', ')}`),
  );
}

/** The schema of an integer. It accepts a decimal string, as ProtoJSON and query strings allow. */
export function protoInteger(min: number, max = 2 ** 31 - 1) {
  const message = `must be an integer from ${min} to ${max}`;
  return z.preprocess(
    (value) => (typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int(message).min(min, message).max(max, message),
  );
}

/**
 * Parses each of `zeroValues` as `undefined`, because protobuf cannot distinguish it from unset.
 */
export function protoOptional<T>(zeroValues: unknown[], schema: z.ZodType<T>) {
  return z
    .preprocess((value) => (zeroValues.includes(value) ? undefined : value), schema.optional())
    .optional();
}

/** The schema of a list. It stops at the first invalid item, so a million cost no more than one. */
export function protoList<T>(itemSchema: z.ZodType<T>) {
  return z
    .custom<unknown[]>(Array.isArray, {
      error: ({ input }) => (input === undefined ? 'is required' : 'must be an array'),
    })
    .transform((values, context) => {
      const items: T[] = [];
      for (const value of values) {
        const result = itemSchema.safeParse(value);
        if (!result.success) {
          for (const { message, path } of result.error.issues) {
            context.addIssue({ code: 'custom', message, path: [items.length, ...path] });
          }
          return z.NEVER;
        }
        items.push(result.data);
      }
      return items;
    });
}

/** The schema of a free-form object, which is neither copied nor normalized. */
export const protoStruct = z.custom<Record<string, unknown>>(isObject, 'must be an object');
