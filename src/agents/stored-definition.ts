import { z } from 'zod';
import { isObject } from '../common/is-object.js';
import { type AgentDefinition, definitionSchema } from './agent-definition.js';

/** Gives each missing field of a stored definition its default, and validates nothing. */
export function applyDefinitionDefaults(definition: unknown): AgentDefinition {
  return applyDefaults(definitionSchema, definition) as AgentDefinition;
}

function applyDefaults(schema: z.core.$ZodType, value: unknown): unknown {
  if (value === undefined) {
    const hasDefault = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
    return hasDefault ? schema.parse(undefined) : undefined;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (schema instanceof z.ZodObject && isObject(value)) {
    const result: Record<string, unknown> = { ...value };
    for (const [name, fieldSchema] of Object.entries<z.core.$ZodType>(schema.shape)) {
      const field = applyDefaults(fieldSchema, result[name]);
      if (field !== undefined) result[name] = field;
    }
    return result;
  }
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => applyDefaults(schema.element, item));
  if (schema instanceof z.ZodUnion) {
    const option = schema.options.find((candidate) => isMatchingOption(schema, candidate, value));
    return option ? applyDefaults(option, value) : value;
  }
  const { def } = schema._zod;
  return 'innerType' in def ? applyDefaults(def.innerType as z.core.$ZodType, value) : value;
}

function isMatchingOption(union: z.ZodUnion, option: z.core.$ZodType, value: object): boolean {
  if (!(option instanceof z.ZodObject)) return false;
  if (!(union instanceof z.ZodDiscriminatedUnion)) return true;
  const { discriminator } = union.def;
  const tag = (value as Record<string, unknown>)[discriminator];
  return z.safeParse(option.shape[discriminator] as z.core.$ZodType, tag).success;
}
