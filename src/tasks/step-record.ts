import type { Part } from '../protocol/types.js';
import type { MessageEvent } from './task-event.js';

/**
 * An entry in a task's journal, which later runs replay instead of repeating the step. It is stored
 * as JSON, so its fields are never renamed. Callers never see it.
 */
export type StepRecord = { key: string; epoch: number } & (
  | { result?: unknown }
  /** A failed step or call. A failure that `canExpire` holds until a later record lists it. */
  | { error: { name: string; message: string }; canExpire?: true }
  /** The keys of the failures that the next attempt or retry runs again. */
  | { expired: string[] }
  /** A question. Its answer is the caller's message of the turn with this 0-based index. */
  | { answeredInTurn: number }
  /** A question that was answered in the task which this one retries. */
  | AnsweredQuestion
  /** A question that was deferred because another was asked first. */
  | { deferred: true }
);

export interface AnsweredQuestion {
  /** The parts of the status message that asked. */
  question: Part[];
  answer: MessageEvent;
}
