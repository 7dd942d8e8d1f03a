import { text as readText } from 'node:stream/consumers';
import { getErrorMessage } from '../../common/error-utils.js';
import { parseJson } from '../../common/json.js';
import type { Part } from '../../protocol/types.js';
import { CliError } from '../output.js';
import { printAnswerCommand } from './answer-command.js';
import { Conversation, type ConversationOptions } from './conversation.js';
import { readFilePart } from './files.js';

export interface SendOptions extends ConversationOptions {
  file?: string[];
  data?: string[];
}

/**
 * @param agent The agent's slug or URL.
 * @param words The text of the message. `-` reads it from standard input.
 */
export async function sendMessage(
  options: SendOptions,
  agent: string,
  words: string[],
): Promise<void> {
  const attachments = [
    ...(options.data ?? []).map(parseDataPart),
    ...(options.file ?? []).map(readFilePart),
  ];
  const isPiped = words.length === 0 && attachments.length === 0 && !process.stdin.isTTY;
  const text = isPiped || words.join() === '-' ? await readText(process.stdin) : words.join(' ');
  const parts = text ? [{ text }, ...attachments] : attachments;
  if (parts.length === 0) throw new CliError('The message is empty. Pass text, --file or --data.');

  const conversation = await Conversation.open(options, agent);
  process.exitCode = await conversation.sendMessage(parts);
  printAnswerCommand(options, agent, conversation.replyTarget);
}

function parseDataPart(json: string): Part {
  try {
    return { data: parseJson(json) };
  } catch (error) {
    throw new CliError(`--data is not JSON: ${getErrorMessage(error)}`);
  }
}
