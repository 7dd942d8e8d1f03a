import { printDiagnostic } from '../output.js';
import type { ConversationOptions } from './conversation.js';
import type { ReplyTarget } from './questions.js';

/** Prints the command that answers a question, with placeholders instead of credentials. */
export function printAnswerCommand(
  options: ConversationOptions,
  agent: string,
  target: ReplyTarget | undefined,
): void {
  if (!target || options.json) return;
  const valuesByOption = {
    '--url': options.url && quoteArgument(options.url),
    '--endpoint': options.endpoint && quoteArgument(options.endpoint),
    '--key': options.key && '<key>',
    '--token': options.token && '<token>',
    '--header': options.header && '<header>',
    '--task': quoteArgument(target.taskId),
    '--in-reply-to': target.questionId && quoteArgument(target.questionId),
  };
  const words = Object.entries(valuesByOption).flatMap((entry) => (entry[1] ? entry : []));
  printDiagnostic(`To answer: baton send ${quoteArgument(agent)} ${words.join(' ')} <answer>`);
}

/** The agent chooses the ids, so they may contain characters that a shell interprets. */
function quoteArgument(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
