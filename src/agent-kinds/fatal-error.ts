import { CallError } from '../sdk/errors.js';

/** The stored metadata key of a failed status that propagates `CallError.fatal` to the parent. */
export const FATAL_METADATA_KEY = 'batonFatal';

/**
 * Compares `name`, because an error that is replayed from the journal has lost its class, and other
 * libraries' errors also have a `fatal` property.
 */
export function isFatalError(error: unknown): boolean {
  return error instanceof Error && error.name === 'CallError' && (error as CallError).fatal;
}

export function createFatalError(message: string): CallError {
  return new CallError(message, undefined, undefined, true);
}
