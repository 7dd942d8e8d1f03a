import type { CallToolResult } from '@modelcontextprotocol/server';
import { toMcpBlock } from '../../mcp-client/content-converters.js';
import { isDataPart, joinTextParts } from '../../protocol/parts.js';
import { flattenParts, getTaskResult } from '../../protocol/results.js';
import {
  formatState,
  isInterrupted,
  isTerminal,
  isTerminalOrInterrupted,
  State,
} from '../../protocol/states.js';
import type { Part, Task } from '../../protocol/types.js';
import type { TaskEvent } from '../../tasks/task-event.js';

const MAX_PROGRESS_LENGTH = 1000;

const REJECTED_ANSWER_NOTICE =
  "The answer was not accepted, because its inReplyTo does not name the task's open question. Read that question before you answer it.";

/**
 * Converts a task to a tool result. For an unfinished task, the last block gives the next step.
 *
 * @param isAnswerRejected The call has answered another question than the task's open one.
 */
export function toToolResult(
  agent: string,
  task: Task,
  { isAnswerRejected = false } = {},
): CallToolResult {
  const { id: taskId, contextId, status } = task;
  const { state } = status;
  const parts = getResultParts(task);
  const nextStep = getModelInstruction(agent, task);
  const instruction = isAnswerRejected ? `${REJECTED_ANSWER_NOTICE} ${nextStep ?? ''}` : nextStep;
  const content = [...parts, ...(instruction ? [{ text: instruction }] : [])].map((part, index) =>
    toMcpBlock(part, `baton://tasks/${taskId}/${index}`),
  );
  // Some clients show a model only `structuredContent`, so it repeats the text.
  const structuredContent = {
    agent,
    taskId,
    contextId,
    state: formatState(state),
    questionId: isInterrupted(state) ? status.message?.messageId : undefined,
    text: joinTextParts(parts),
    data: parts.filter(isDataPart).map((part) => part.data),
    next: instruction,
  };
  const isError = isAnswerRejected || (isTerminal(state) && state !== State.completed);
  return { content, structuredContent, isError };
}

/** Returns the end of the last status message in `events`, or else of their artifact text. */
export function getProgressText(events: TaskEvent[]): string {
  const statusEvent = events.findLast((event) => event.type === 'status' && event.message);
  const parts =
    statusEvent?.type === 'status' && statusEvent.message
      ? statusEvent.message.parts
      : events.flatMap((event) => (event.type === 'chunk' ? event.artifact.parts : []));
  const text = parts.map((part) => part.text ?? '').join('');
  return text.slice(-MAX_PROGRESS_LENGTH) || 'Working';
}

function getResultParts(task: Task): Part[] {
  const { state, message } = task.status;
  if (state === State.completed) return flattenParts(getTaskResult(task));
  return isTerminalOrInterrupted(state) ? (message?.parts ?? []) : [];
}

/** @returns `undefined` if the task has finished and its result or status message is sufficient. */
function getModelInstruction(agent: string, { id, status }: Task): string | undefined {
  const { state, message } = status;
  if (isInterrupted(state)) {
    const inReplyTo = message ? `, inReplyTo "${message.messageId}"` : '';
    return `To answer, call this agent's tool again, with taskId "${id}"${inReplyTo} and the answer as input.`;
  }
  if (!isTerminal(state)) {
    return `The task is still running. For its result, call getTask with agent "${agent}" and taskId "${id}".`;
  }
  return state === State.completed || message ? undefined : `The task is ${formatState(state)}.`;
}
