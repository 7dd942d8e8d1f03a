import { ConflictError } from '../common/errors.js';
import { formatState, isInterrupted, isTerminal } from '../protocol/states.js';
import type { Message } from '../protocol/types.js';
import { getOpenQuestion } from '../tasks/questions.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { getInitialRequest, type RequestInfo } from '../tasks/task-event.js';

/** A child task accepts messages only from its parent. */
export function assertSenderMayReply(task: StoredTask, request: RequestInfo): void {
  const { parent } = getInitialRequest(task);
  if (!parent || request.parent) return;
  throw new ConflictError(
    'task-is-child',
    `Task ${task.id} is a child of task ${parent.taskId}. Send the answer to that task.`,
  );
}

export function assertAwaitingInput({ id, state }: StoredTask): void {
  if (isInterrupted(state)) return;
  const advice = isTerminal(state)
    ? 'Send the message without taskId to start a new task in its context.'
    : 'It accepts a message only after it has asked for input.';
  throw new ConflictError(
    'task-not-awaiting-input',
    `Task ${id} is ${formatState(state)}. ${advice}`,
  );
}

/** If the message names the question that it answers, that must be the one which the task awaits. */
export function assertQuestionOpen(task: StoredTask, { metadata }: Message): void {
  const inReplyTo = metadata?.inReplyTo;
  if (inReplyTo == null || inReplyTo === getOpenQuestion(task.events)?.messageId) return;
  throw new ConflictError(
    'question-not-open',
    `metadata.inReplyTo is not the messageId of the open question of task ${task.id}. Get the task to read that question.`,
  );
}
