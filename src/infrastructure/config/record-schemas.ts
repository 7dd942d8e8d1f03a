import { z } from 'zod';

/**
 * Wraps a schema so that it rejects a `__proto__` key at any depth. `z.record`, Ajv and the
 * canonical form of a card would each ignore that key.
 */
export function forbidProtoKey<T extends z.ZodType>(schema: T) {
  return z.preprocess((value, context) => {
    const path = findProtoKey(value);
    if (path) context.addIssue({ code: 'custom', path, message: 'is not allowed as a key' });
    return value;
  }, schema);
}

/** A JSON object with any fields, as part of the configuration. */
export const jsonObjectSchema = forbidProtoKey(z.record(z.string(), z.any()));

function findProtoKey(value: unknown): PropertyKey[] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const path = key === '__proto__' ? [] : findProtoKey(item);
    if (path) return [key, ...path];
  }
  return undefined;
}
