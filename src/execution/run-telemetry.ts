import type { Span } from '@opentelemetry/api';
import { getErrorCode } from '../common/error-utils.js';
import { logger } from '../common/logger.js';
import type { Environment } from '../infrastructure/config/environment.js';
import { metrics } from '../infrastructure/telemetry/metrics.js';
import { getTraceId, markSpanFailed } from '../infrastructure/telemetry/tracing.js';
import { joinTextParts } from '../protocol/parts.js';
import { formatState, isTerminal, State } from '../protocol/states.js';
import type { TaskStatsService } from '../tasks/stats/task-stats.service.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { getLastMessageEvent } from '../tasks/task-event.js';
import type { RunOutcome } from './run-outcome.js';

const MAX_LOGGED_INPUT_LENGTH = 1000;

/** Logs what an agent threw. The error's message is included only with `BATON_LOG_CONTENT`. */
export function logAgentError(task: StoredTask, error: unknown, env: Environment): void {
  logger.warn({ ...getLogFields(task), err: toLoggableError(error, env) }, 'An agent threw');
}

export function toLoggableError(error: unknown, env: Environment): unknown {
  return env.BATON_LOG_CONTENT ? error : redactErrorMessage(error);
}

/** Reports a run's outcome to the log, the metrics and the trace. */
export function recordRunOutcome(
  task: StoredTask,
  outcome: RunOutcome,
  taskStats: TaskStatsService,
  env: Environment,
  span?: Span,
): void {
  const isRetry = outcome.kind === 'requeue' && outcome.failed;
  if (isRetry) metrics.retries.inc({ cause: 'error' });
  const state = outcome.kind === 'turn-ended' ? outcome.state : undefined;
  span?.setAttribute('baton.outcome', state ? formatState(state) : outcome.kind);
  if (isRetry || state === State.failed) markSpanFailed(span, 'AgentFailed');
  // A cleanup runs after its task has ended, so it does not end a turn.
  if (!state || isTerminal(task.state)) return;

  const { at: receivedAt, message } = getLastMessageEvent(task);
  const durationMs = Math.max(0, Date.now() - Date.parse(receivedAt));
  if (isTerminal(state)) taskStats.recordFinishedTask(task.agent, state, durationMs);
  const input = env.BATON_LOG_CONTENT
    ? joinTextParts(message.parts).slice(0, MAX_LOGGED_INPUT_LENGTH)
    : undefined;
  logger.info(
    Object.assign(getLogFields(task), { state: formatState(state), ms: durationMs, input }),
    'A turn ended',
  );
}

/** Returns the fields that correlate a log line with a task, its request and its trace. */
function getLogFields(task: StoredTask): Record<string, string | undefined> {
  const { requestId, traceparent } = getLastMessageEvent(task).request;
  return { taskId: task.id, agent: task.agent, requestId, traceId: getTraceId(traceparent) };
}

/**
 * Copies an error without its message, which may quote the caller's input. The message is stored
 * in the task, where access to it is controlled.
 */
function redactErrorMessage(error: unknown): Error {
  const { name, message, stack = '' } = error instanceof Error ? error : new Error();
  const frames = stack
    .replace(message, '')
    .split('\n')
    .filter((line) => /^\s+at /.test(line));
  return Object.assign(new Error(name), { code: getErrorCode(error), stack: frames.join('\n') });
}
