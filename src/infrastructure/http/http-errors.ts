import { HttpException } from '@nestjs/common';
import type { ErrorCategory } from '../../common/error-codes.js';
import { ApplicationError, NotFoundError, ValidationError } from '../../common/errors.js';
import { translateDatabaseError } from '../database/database-errors.js';

export const HTTP_STATUS: Record<ErrorCategory, number> = {
  invalid: 400,
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  'rate-limited': 429,
  unavailable: 503,
};

/** @returns The expected failure behind a thrown value, or `undefined` for an internal error. */
export function toApplicationError(error: unknown): ApplicationError | undefined {
  if (error instanceof HttpException && error.getStatus() < 500) {
    return error.getStatus() === 404
      ? new NotFoundError('route-not-found', error.message)
      : new ValidationError(error.message);
  }
  const translated = translateDatabaseError(error);
  return translated instanceof ApplicationError ? (translated as ApplicationError) : undefined;
}
