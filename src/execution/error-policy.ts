import { FATAL_METADATA_KEY, isFatalError } from '../agent-kinds/fatal-error.js';
import type { AgentDefinition } from '../agents/agent-definition.js';
import { getBackoffMs } from '../common/backoff.js';
import { getErrorMessage } from '../common/error-utils.js';
import { ValidationError } from '../common/errors.js';
import type { Metadata } from '../protocol/types.js';

const MAX_BACKOFF_MS = 86_400_000;

export type ErrorAction =
  /** `metadata` goes on the status message that states the reason. */
  | { kind: 'fail'; reason: string; metadata?: Metadata }
  | { kind: 'retry'; reason: string; delayMs: number };

/**
 * Decides whether a value that an agent threw fails its task or leads to another attempt.
 *
 * @param failedAttemptCount The attempts of this turn that failed before the current one.
 */
export function getErrorAction(
  error: unknown,
  failedAttemptCount: number,
  { attempts, backoffMs }: Pick<AgentDefinition, 'attempts' | 'backoffMs'>,
): ErrorAction {
  const reason = getErrorMessage(error);
  if (isFatalError(error)) {
    return { kind: 'fail', reason, metadata: { [FATAL_METADATA_KEY]: true } };
  }
  const { retryable } = (error ?? {}) as { retryable?: unknown };
  if (retryable !== true || failedAttemptCount + 1 >= attempts) return { kind: 'fail', reason };
  const delayMs = getBackoffMs({ initialMs: backoffMs, maxMs: MAX_BACKOFF_MS }, failedAttemptCount);
  return { kind: 'retry', reason, delayMs };
}

/** Formats the failure reason for output that is invalid, not serializable or over a size limit. */
export function formatOutputError(error: unknown): string {
  const isInvalid = error instanceof ValidationError || error instanceof TypeError;
  return `${isInvalid ? "The agent's output is not valid: " : ''}${getErrorMessage(error)}`;
}
