import { inspect } from 'node:util';

/** Returns a one-line description of any thrown value. */
export function getErrorMessage(error: unknown): string {
  if (typeof error === 'string') return error;
  if (error instanceof AggregateError && !error.message) return getErrorMessage(error.errors[0]);
  if (error instanceof Error) return String(error.message) || error.name;
  return inspect(error, { breakLength: Infinity });
}

/** Returns the `code` of a thrown value if it is a string, such as `ENOENT` or a SQLSTATE. */
export function getErrorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
