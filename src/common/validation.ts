import { z } from 'zod';
import { type FieldViolation, ValidationError } from './errors.js';
import { isObject } from './is-object.js';

const MAX_VIOLATIONS = 10;

z.config({
  customError: (issue) =>
    issue.code === 'invalid_type' && issue.input === undefined ? 'is required' : undefined,
});

interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

/** @param rootName The field name that is reported for an issue with an empty path. */
export function toValidationError(
  issues: readonly SchemaIssue[],
  rootName = 'body',
): ValidationError {
  const violations = issues.map((issue) => ({
    field: z.core.toDotPath(issue.path ?? []) || rootName,
    description: issue.message,
  }));
  return createValidationError(violations);
}

/** The error reports only the first `MAX_VIOLATIONS` violations. */
export function createValidationError(allViolations: FieldViolation[]): ValidationError {
  const violations = allViolations.slice(0, MAX_VIOLATIONS);
  const message = violations.map(({ field, description }) => `${field}: ${description}`).join('; ');
  return new ValidationError(message, violations);
}

/**
 * Parses `value` with `schema`.
 *
 * @param rootName The name of `value` itself in error messages. Default: `body`.
 * @throws ValidationError that names the invalid fields.
 */
export function validateInput<T>(schema: z.ZodType<T>, value: unknown, rootName?: string): T {
  const result = schema.safeParse(value);
  if (!result.success) throw toValidationError(result.error.issues, rootName);
  return result.data;
}

/**
 * Drops the fields of `readOnlyShape` before parsing, so that a client can PUT what it has read.
 */
export function ignoreReadOnlyFields<T extends z.ZodType>(readOnlyShape: z.ZodRawShape, schema: T) {
  return z.preprocess((body) => {
    if (!isObject(body)) return body;
    return Object.fromEntries(
      Object.entries(body).filter(([key]) => !Object.hasOwn(readOnlyShape, key)),
    );
  }, schema);
}

/** Text that a PostgreSQL `text` column stores unchanged. */
export const storableTextSchema = z
  .string()
  .refine(
    (text) => text.isWellFormed() && !text.includes('\0'),
    'must not contain NUL or a lone surrogate',
  );

/** Only the lowercase form matches. */
export function isUuid(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
}

export const idSchema = z.guid('must be a UUID').toLowerCase();

export const timestampSchema = z.iso
  .datetime({ offset: true, error: 'must be a timestamp such as 2027-01-31T09:30:00Z' })
  .transform((text) => new Date(text));

export const SLUG_PATTERN = /^[a-z0-9][a-z0-9_-]{0,63}$/;

export const slugSchema = z
  .string()
  .regex(
    SLUG_PATTERN,
    'a slug is 1 to 64 lowercase letters, digits, "-" and "_", starting with a letter or digit',
  );
