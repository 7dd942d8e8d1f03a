/** Schemas for the values of environment variables. A message follows the variable's name. */
import { resolve } from 'node:path';
import { z } from 'zod';
import { getErrorMessage } from '../../common/error-utils.js';

/** Outputs an absolute path. A relative one is resolved against the working directory. */
export const pathSchema = z.string().transform((text) => resolve(text));

export const secretKeySchema = z
  .string()
  .regex(/^[0-9a-f]{64}$/i, 'must be 32 bytes in hex; generate one with: openssl rand -hex 32');

export const quotaSchema = createIntegerSchema(0, 2 ** 31 - 1);

export function createIntegerSchema(min: number, max: number) {
  const message = `must be an integer from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, message)
    .transform(Number)
    .pipe(z.number().min(min, message).max(max, message));
}

export function createUrlSchema(...schemes: string[]) {
  const prefixes = schemes.map((scheme) => `${scheme}://`);
  return z
    .string()
    .refine(
      (text) => prefixes.some((prefix) => text.startsWith(prefix)),
      `must be a URL that starts with ${prefixes.join(' or ')}`,
    );
}

export function createEnumSchema<const T extends string>(...values: [T, ...T[]]) {
  return z.enum(values, `must be one of ${values.join(', ')}`);
}

/** @param parseList Throws for an invalid entry. It receives `''` if the variable is unset. */
export function createListSchema<T>(parseList: (text: string) => T) {
  return z
    .string()
    .transform((text, context) => {
      try {
        return parseList(text);
      } catch (error) {
        context.addIssue(`has an invalid entry: ${getErrorMessage(error)}`);
        return z.NEVER;
      }
    })
    .prefault('');
}
