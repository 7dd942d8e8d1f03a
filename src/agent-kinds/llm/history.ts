import { flattenParts, getTaskResult } from '../../protocol/results.js';
import { State } from '../../protocol/states.js';
import type { Part, Task } from '../../protocol/types.js';
import type { Utterance } from '../../sdk/generation.js';
import { isToolApprovalRequest } from '../approval.js';

/** An image, audio or PDF file costs far fewer tokens than its bytes would as text. */
const MEDIA_BYTES_PER_CHARACTER = 100;
const TRUNCATED_PART_LENGTH = 500;

interface HistoryEntry {
  isFromCaller: boolean;
  parts: Part[];
}

/**
 * Converts the most recent completed tasks of a conversation to a transcript.
 *
 * @param tasks Oldest first.
 * @param maxCharacters A task that does not fit in full is included with truncated parts. If it
 *   still does not fit, it and all older tasks are omitted.
 */
export function buildHistoryMessages(tasks: Task[], maxCharacters: number): Utterance[] {
  const history: HistoryEntry[][] = [];
  let remainingCharacters = maxCharacters;
  for (const task of tasks.toReversed()) {
    if (task.status.state !== State.completed) continue;
    let entries = toHistoryEntries(task);
    if (estimateLength(entries) > remainingCharacters)
      entries = entries.map((entry) => ({ ...entry, parts: entry.parts.map(truncatePart) }));
    remainingCharacters -= estimateLength(entries);
    if (remainingCharacters < 0) break;
    history.unshift(entries);
  }
  return history.flat().map(toUtterance);
}

/** Returns the caller's messages, the questions that they answered, and the task's result. */
function toHistoryEntries(task: Task): HistoryEntry[] {
  const { history = [] } = task;
  const entries = history.flatMap((message, index): HistoryEntry[] => {
    if (message.role !== 'ROLE_USER') return [];
    const question = history[index - 1];
    // Baton writes approval requests. A model that saw one as its own output would imitate it
    // instead of calling the tool.
    if (question && isToolApprovalRequest(question)) return [];
    const questionEntries = question ? [{ isFromCaller: false, parts: question.parts }] : [];
    // The URL may have expired, and its download would then fail every later task.
    const parts = message.parts.map((part) =>
      part.url ? { text: `[A file at ${part.url}]` } : part,
    );
    return [...questionEntries, { isFromCaller: true, parts }];
  });
  const resultText = flattenParts(getTaskResult(task)).map(toText).join('');
  return [...entries, { isFromCaller: false, parts: [{ text: resultText }] }];
}

function toText({ text, data, filename = 'A file' }: Part): string {
  return text ?? (data === undefined ? `[${filename}]` : JSON.stringify(data));
}

function truncatePart(part: Part): Part {
  const text = toText(part);
  if (text.length <= TRUNCATED_PART_LENGTH) return { text };
  return { text: `${text.slice(0, TRUNCATED_PART_LENGTH)} […]` };
}

function toUtterance({ isFromCaller, parts }: HistoryEntry): Utterance {
  if (isFromCaller) return { role: 'user', parts };
  const text = parts.map(toText).join('\n');
  return { role: 'assistant', content: text.trim() ? [{ type: 'text', text }] : [] };
}

/** Returns the size in characters of text. */
function estimateLength(entries: HistoryEntry[]): number {
  return flattenParts(entries).reduce((total, part) => {
    if (part.raw === undefined) return total + toText(part).length;
    const byteCount = Buffer.byteLength(part.raw, 'base64');
    const isMedia = /^(image|audio)\/|pdf/.test(part.mediaType ?? '');
    return total + (isMedia ? byteCount / MEDIA_BYTES_PER_CHARACTER : byteCount);
  }, 0);
}
