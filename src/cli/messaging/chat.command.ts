import { createInterface } from 'node:readline';
import type { Part } from '../../protocol/types.js';
import { CliError, printDiagnostic } from '../output.js';
import { printAnswerCommand } from './answer-command.js';
import { Conversation, type ConversationOptions } from './conversation.js';
import { readFilePart } from './files.js';

const ATTACH_PREFIX = '/file ';

/**
 * Sends each line of standard input as a message. On a terminal, the chat continues after an error.
 *
 * @param agent The agent's slug or URL.
 */
export async function runChat(options: ConversationOptions, agent: string): Promise<void> {
  const { isTTY } = process.stdin;
  const conversation = await Conversation.open(options, agent, isTTY);
  if (isTTY) {
    const agentName = conversation.client.agentName ?? agent;
    printDiagnostic(`Connected to ${agentName}. "/file <path>" attaches a file; Ctrl-D exits.`);
  }
  const readline = createInterface({
    input: process.stdin,
    output: isTTY ? process.stderr : undefined,
  });
  // Readline intercepts Ctrl-C, so raise the signal again to terminate the process.
  readline.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  readline.prompt();
  const attachments: Part[] = [];
  for await (const line of readline) {
    const text = line.trim();
    try {
      if (text.startsWith(ATTACH_PREFIX)) {
        attachments.push(readFilePart(text.slice(ATTACH_PREFIX.length).trim()));
      } else if (text) {
        const parts = [{ text }, ...attachments.splice(0)];
        process.exitCode = await conversation.sendMessage(parts);
        if (!isTTY && conversation.isAnswerRejected) break;
      }
    } catch (error) {
      if (!isTTY || !(error instanceof CliError)) throw error;
      printDiagnostic(error.message);
    }
    if (isTTY) readline.prompt();
  }
  printAnswerCommand(options, agent, conversation.replyTarget);
}
