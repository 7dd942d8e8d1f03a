import { isObject } from '../common/is-object.js';
import type { Message, Part } from '../protocol/types.js';
import type { Contents } from '../sdk/content.js';
import type { Turn } from '../sdk/turn.js';

const APPROVAL_TEXT = /^(y|yes|ok|okay|approved?)[.!]?$/i;
const REJECTION_TEXT = /^((n|no)\s*($|[,.!:;-])|(reject|rejected|deny|denied|declined?)\b)/i;

interface Verdict {
  approved: boolean;
  /** The text of the answer. */
  comment: string;
}

/**
 * Parses a caller's answer to an approval request. A data part with a boolean `approved` takes
 * precedence over the text. Only an unqualified yes approves: "yes, but only half" does not.
 *
 * @returns `undefined` if the answer is ambiguous.
 */
function parseApproval({ text, data }: Contents): boolean | undefined {
  const decision = data.filter(isObject).find((value) => typeof value.approved === 'boolean');
  if (decision) return decision.approved === true;
  const trimmedText = text.trim();
  if (APPROVAL_TEXT.test(trimmedText)) return true;
  return REJECTION_TEXT.test(trimmedText) ? false : undefined;
}

/**
 * Asks until the answer is unambiguous. Suspended tasks have stored the questions, and a replay
 * asks a changed one anew, so their wording must not change.
 *
 * @param parts Follow the text in each question.
 * @param suffix Ends the text of the first question only.
 */
export async function requestApproval(
  turn: Turn,
  question: string,
  parts: Part[],
  suffix = '',
): Promise<Verdict> {
  for (let text = question + suffix; ; text = `Answer yes or no. ${question}`) {
    const answer = await turn.ask([text, ...parts]);
    const approved = parseApproval(answer);
    if (approved !== undefined) return { approved, comment: answer.text };
  }
}

export function requestToolApproval(turn: Turn, toolName: string, input: object): Promise<Verdict> {
  const question = `May I call ${toolName} with ${JSON.stringify(input)}?`;
  const parts = [{ data: { approve: { tool: toolName, input } } }];
  return requestApproval(turn, question, parts, ' Answer yes or no.');
}

export function isToolApprovalRequest({ parts }: Message): boolean {
  return parts.some(({ data }) => isObject(data) && 'approve' in data);
}
