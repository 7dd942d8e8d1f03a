import type { State } from '../protocol/states.js';

/**
 * Requests another attempt when an agent's `run` throws it. Any other error with `retryable: true`
 * has the same effect.
 *
 * The next attempt starts after the definition's `backoffMs` (default: 1000), which doubles with each
 * failure up to 24 hours, and replays the recorded steps. When the definition's `attempts` (default:
 * 3) are exhausted, the task fails with this error's message. To run a failed step again after other
 * steps have followed it, pass its error as `cause`.
 *
 * @example
 * ```ts
 * if (response.status === 503) throw new RetryableError('The pricing service is unavailable.');
 * ```
 */
export class RetryableError extends Error {
  /** Identifies the error after a replay, which does not restore its class. */
  override readonly name = 'RetryableError';
  /** The field that Baton checks to decide on a retry. */
  readonly retryable = true;
}

/**
 * Thrown by `Turn.call` if the child task could not be started, or ended without completing.
 * `Turn.generate` throws a {@link fatal} one if the caller's budget is exhausted.
 *
 * A step that replays this error throws a plain `Error` with the same fields, so outside of a step
 * that may throw it, compare {@link name} instead of using `instanceof`.
 *
 * @example
 * ```ts
 * try {
 *   return (await turn.call('hotel', 'A room in Vienna')).text;
 * } catch (error) {
 *   if (!(error instanceof CallError) || error.fatal) throw error;
 *   return `No room was booked: ${error.message}`;
 * }
 * ```
 */
export class CallError extends Error {
  /** Identifies the error after a replay, which does not restore its class. */
  override readonly name = 'CallError';

  /** @param message Describes the failure, including the child's reason if it stated one. */
  constructor(
    message: string,
    /** The child's final state: failed, rejected or canceled. `undefined` if it never started. */
    readonly state?: State,
    /** The id of the child task. `undefined` if it never started. */
    readonly taskId?: string,
    /**
     * Whether no retry and no model can resolve the failure, as with an exhausted budget or a call
     * beyond `BATON_MAX_DELEGATION_DEPTH`. Rethrow such an error: the task then fails, and its
     * parent's call throws a fatal error too.
     *
     * @default false
     */
    readonly fatal = false,
  ) {
    super(message);
  }
}
