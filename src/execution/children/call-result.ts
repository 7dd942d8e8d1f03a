import { toContents } from '../../agent-kinds/content.js';
import { FATAL_METADATA_KEY } from '../../agent-kinds/fatal-error.js';
import { joinTextParts } from '../../protocol/parts.js';
import { flattenParts, getTaskResult } from '../../protocol/results.js';
import { State } from '../../protocol/states.js';
import type { CallOptions, CallResult } from '../../sdk/calls.js';
import { CallError } from '../../sdk/errors.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { getLastMessageEvent } from '../../tasks/task-event.js';
import { projectTask } from '../../tasks/task-projection.js';

/** A timer may fire a millisecond early by the wall clock. */
const TIMER_TOLERANCE_MS = 2;

/**
 * The timeout counts from the child's last message, so a crash of the parent does not extend it and
 * the wait for an answer does not consume it.
 *
 * @returns Milliseconds since the Unix epoch, or `Infinity` without `timeoutMs`.
 */
export function getCallDeadline(child: StoredTask, { timeoutMs = Infinity }: CallOptions): number {
  return Date.parse(getLastMessageEvent(child).at) + timeoutMs;
}

/**
 * @param child A child task in a terminal state.
 * @throws CallError unless that state is completed.
 */
export function toCallResult(child: StoredTask, options: CallOptions): CallResult {
  const { id: taskId, contextId, agent, state } = child;
  const task = projectTask(child, child.events, { joinText: true });
  if (state === State.completed) {
    const artifacts = getTaskResult(task);
    return Object.assign(toContents(flattenParts(artifacts)), { taskId, contextId, artifacts });
  }
  const { message, timestamp } = task.status;
  const reason = joinTextParts(message?.parts ?? []);
  if (message?.metadata?.[FATAL_METADATA_KEY] === true) {
    throw new CallError(reason, state, taskId, true);
  }
  if (state === State.canceled) {
    const isTimeout = Date.parse(timestamp) + TIMER_TOLERANCE_MS >= getCallDeadline(child, options);
    const outcome = isTimeout ? `timed out after ${options.timeoutMs} ms` : 'was canceled';
    throw new CallError(`The agent "${agent}" ${outcome}.`, state, taskId);
  }
  const outcome = state === State.failed ? 'failed' : 'rejected the task';
  throw new CallError(`The agent "${agent}" ${outcome}: ${reason}`, state, taskId);
}
