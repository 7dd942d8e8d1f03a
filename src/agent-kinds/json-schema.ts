import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { isObject } from '../common/is-object.js';

/** Returns the validation errors as text, or `undefined` if the value is valid. */
type Validator = (value: unknown) => string | undefined;

const SAFE_RANGE_SCHEMA = { minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER };

const validators = new WeakMap<object, Validator>();

/**
 * Compiles a schema once for each `schema` object. The schema and the value may contain bigints.
 *
 * @throws Error if `schema` is not a valid JSON Schema.
 */
export function compileJsonSchema(schema: object): Validator {
  return validators.getOrInsertComputed(schema, createValidator);
}

function createValidator(schema: object): Validator {
  const schemaIntegers = listUnsafeIntegers(schema);
  const validate = compileWithSubstitutes(schema, schemaIntegers);
  return (value) => {
    const valueIntegers = listUnsafeIntegers(value);
    if (valueIntegers.length === 0) return validate(value);
    return compileWithSubstitutes(schema, [...schemaIntegers, ...valueIntegers])(value);
  };
}

/**
 * Ajv supports only doubles. Each of `unsafeIntegers` is therefore replaced, in the schema and in
 * the value, by a distinct double beyond the safe range. The order is preserved, so comparisons are
 * exact. Divisibility is not, so `multipleOf` accepts only the safe range.
 */
function compileWithSubstitutes(schema: object, unsafeIntegers: bigint[]): Validator {
  if (unsafeIntegers.length === 0) return compileWithAjv(schema);
  const integers = [...new Set(unsafeIntegers)].sort((left, right) => (left < right ? -1 : 1));
  const substitutes = new Map(
    integers.map((integer, index) => [
      integer,
      integer > 0 ? 2 ** 53 + 2 * index : -(2 ** 53) - 2 * (integers.length - index),
    ]),
  );
  const originals = new Map(
    [...substitutes].map(([integer, double]) => [`${double}`, `${integer}`]),
  );
  const substitute = (node: unknown) => substitutes.get(toUnsafeInteger(node) ?? 0n) ?? node;
  const substituteInSchema = (node: unknown) =>
    isObject(node) && typeof node.multipleOf === 'number'
      ? { ...node, allOf: [node.allOf ?? [], SAFE_RANGE_SCHEMA].flat() }
      : substitute(node);
  const validate = compileWithAjv(mapJson(schema, substituteInSchema) as object);
  return (value) =>
    validate(mapJson(value, substitute))?.replace(/-?\d+/g, (text) => originals.get(text) ?? text);
}

function compileWithAjv(schema: object): Validator {
  // Each schema has its own Ajv instance, because an instance caches schemas by their `$id`.
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  return (value) => validate(value).errorMessage;
}

function listUnsafeIntegers(value: unknown): bigint[] {
  if (typeof value === 'object' && value) return Object.values(value).flatMap(listUnsafeIntegers);
  const integer = toUnsafeInteger(value);
  return integer === undefined ? [] : [integer];
}

/** A double stands for the digits that it is serialized as, which may differ from its exact value. */
function toUnsafeInteger(value: unknown): bigint | undefined {
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  if (!isInteger || Number.isSafeInteger(Number(value))) return undefined;
  if (typeof value === 'bigint') return value;
  return BigInt((value as number).toLocaleString('en', { useGrouping: false }));
}

/** Copies a JSON value, and applies `transform` to each node after its children. */
function mapJson(value: unknown, transform: (node: unknown) => unknown): unknown {
  if (Array.isArray(value)) return transform(value.map((item) => mapJson(item, transform)));
  if (!isObject(value)) return transform(value);
  const entries = Object.entries(value).map(([key, item]) => [key, mapJson(item, transform)]);
  return transform(Object.fromEntries(entries));
}
