import type { Message, Part } from '../protocol/types.js';
import type { AnsweredQuestion } from './step-record.js';
import type { TaskEvent } from './task-event.js';

/** Pairs each of the caller's messages, indexed by turn, with the question that preceded it. */
export function listAnsweredQuestions(events: TaskEvent[]): AnsweredQuestion[] {
  const answeredQuestions: AnsweredQuestion[] = [];
  let question: Part[] = [];
  for (const event of events) {
    if (event.type === 'message') answeredQuestions.push({ question, answer: event });
    else if (event.type === 'status' && event.message) question = event.message.parts;
  }
  return answeredQuestions;
}

/** Returns the status message of a task that awaits input, if it has one. */
export function getOpenQuestion(events: TaskEvent[]): Message | undefined {
  return events.findLast((event) => event.type === 'status')?.message;
}
