import type { ErrorCategory, ErrorCode } from './error-codes.js';

export interface FieldViolation {
  /** The path of the field, such as `config.steps[0].id`. */
  field: string;
  description: string;
}

interface ApplicationErrorOptions extends ErrorOptions {
  details?: Record<string, string>;
  headers?: Record<string, string>;
}

/**
 * An expected failure of a request. Its message is safe to show to the caller. Services throw only
 * these, and each adapter translates them once. Any other error is reported as an internal one.
 */
export abstract class ApplicationError<
  Category extends ErrorCategory = ErrorCategory,
> extends Error {
  abstract readonly category: Category;
  /** Response headers that go with the error, such as `Retry-After`. */
  readonly headers?: Record<string, string>;
  /** Values for a program to read, which become extension members of a problem. */
  readonly details?: Record<string, string>;

  constructor(
    readonly code: ErrorCode<Category>,
    message: string,
    options?: ApplicationErrorOptions,
  ) {
    super(message, options);
    this.headers = options?.headers;
    this.details = options?.details;
  }
}

/** The request was parsed, but one or more of its values are not acceptable. */
export class ValidationError extends ApplicationError<'invalid'> {
  readonly category = 'invalid';

  static forField(field: string, description: string): ValidationError {
    return new ValidationError(`${field}: ${description}`, [{ field, description }]);
  }

  constructor(
    message: string,
    readonly violations: FieldViolation[] = [],
  ) {
    super('validation-failed', message);
  }
}

/** The request is valid, but the agent's card rules it out. */
export class NotSupportedError extends ApplicationError<'invalid'> {
  readonly category = 'invalid';
}

/** The request's body cannot be parsed. */
export class MalformedRequestError extends ApplicationError<'malformed'> {
  readonly category = 'malformed';

  constructor(message: string) {
    super('malformed-request', message);
  }
}

export class PayloadTooLargeError extends ApplicationError<'too-large'> {
  readonly category = 'too-large';
}

export class AuthenticationError extends ApplicationError<'unauthenticated'> {
  readonly category = 'unauthenticated';
}

export class ForbiddenError extends ApplicationError<'forbidden'> {
  readonly category = 'forbidden';
}

export class NotFoundError extends ApplicationError<'not-found'> {
  readonly category = 'not-found';
}

/** The current state of a resource does not allow the request. */
export class ConflictError extends ApplicationError<'conflict'> {
  readonly category = 'conflict';
}

export class RateLimitError extends ApplicationError<'rate-limited'> {
  readonly category = 'rate-limited';

  constructor(code: ErrorCode<'rate-limited'>, message: string, retryAfterSeconds: number) {
    super(code, `${message} Try again in ${retryAfterSeconds} s.`, {
      headers: { 'Retry-After': String(retryAfterSeconds) },
    });
  }
}

/** A dependency is down or the node is overloaded. The same request may succeed later. */
export class UnavailableError extends ApplicationError<'unavailable'> {
  readonly category = 'unavailable';

  constructor(code: ErrorCode<'unavailable'>, message: string, cause?: unknown) {
    super(code, `${message} Try again shortly.`, { cause, headers: { 'Retry-After': '1' } });
  }
}

/** A misconfiguration that prevents startup. It is printed as one line, without a stack trace. */
export class StartupError extends Error {}

export function hasErrorCode(error: unknown, code: ErrorCode): error is ApplicationError {
  return error instanceof ApplicationError && error.code === code;
}

/** Whether the request itself was at fault, so that repeating it at once would fail again. */
export function isClientError(error: unknown): error is ApplicationError {
  return error instanceof ApplicationError && !(error instanceof UnavailableError);
}
