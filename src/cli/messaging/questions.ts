import { isInterrupted } from '../../protocol/states.js';
import type { Task } from '../../protocol/types.js';

/** The question that the next message answers. */
export interface ReplyTarget {
  taskId: string;
  /** The `messageId` of the question. A task can ask for input without a message. */
  questionId?: string;
}

/** Baton rejects this `inReplyTo`, and an agent that does not check the field accepts it. */
export const UNKNOWN_QUESTION_ID = '';

/** @returns `undefined` unless the task is waiting for input. */
export function getReplyTarget({ id, status }: Task): ReplyTarget | undefined {
  if (!isInterrupted(status.state)) return undefined;
  return { taskId: id, questionId: status.message?.messageId };
}

/** @returns `undefined` if the open question has no message, because no answer could name it. */
export function getFirstQuestionId(task: Task): string | undefined {
  const { history = [] } = task;
  const openQuestion = getReplyTarget(task);
  if (openQuestion && openQuestion.questionId === undefined) return undefined;
  const answerIndex = history.findIndex(({ role }, index) => index > 0 && role === 'ROLE_USER');
  const questionId =
    answerIndex < 0 ? openQuestion?.questionId : history[answerIndex - 1]?.messageId;
  return questionId ?? UNKNOWN_QUESTION_ID;
}
