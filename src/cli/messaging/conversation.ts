import { randomUUID } from 'node:crypto';
import { RemoteAgentError } from '../../agent-kinds/remote/remote-agent-error.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { SLUG_PATTERN } from '../../common/validation.js';
import type { OutboundCredentials } from '../../infrastructure/outbound-http/credentials.js';
import { flattenParts, getTaskResult } from '../../protocol/results.js';
import { isTerminal, State } from '../../protocol/states.js';
import type { Message, Part, SendResult, StreamResponse, Task } from '../../protocol/types.js';
import { CliError, ExitCode, printDiagnostic, printJson } from '../output.js';
import { type GlobalOptions, resolveTarget } from '../target.js';
import { AgentClient } from './agent-client.js';
import { saveFilePart } from './files.js';
import {
  getFirstQuestionId,
  getReplyTarget,
  type ReplyTarget,
  UNKNOWN_QUESTION_ID,
} from './questions.js';
import { getExitCode, TaskPrinter } from './task-printer.js';

/** The options that `baton send` and `baton chat` share. */
export interface ConversationOptions extends GlobalOptions {
  endpoint?: string;
  token?: string;
  header?: string[];
  context?: string;
  task?: string;
  inReplyTo?: string;
  output?: string;
}

/** Sends messages in one context. If a task is interrupted, the next message is its reply. */
export class Conversation {
  /** The question that is waiting for a reply, if any. */
  replyTarget?: ReplyTarget;
  /** Whether the last message was rejected because its question is no longer open. */
  isAnswerRejected = false;
  private contextId?: string;
  private printer?: TaskPrinter;

  /**
   * @param agent The agent's slug or URL.
   * @param isInteractive Whether a user reads the output before writing the first message.
   */
  static async open(
    options: ConversationOptions,
    agent: string,
    isInteractive = false,
  ): Promise<Conversation> {
    const target = resolveTarget(options);
    const isSlug = SLUG_PATTERN.test(agent);
    const url = isSlug ? `${target.url}/a2a/${agent}/` : agent;
    const endpoint = options.endpoint ?? (isSlug ? url : undefined);
    const headers = Object.fromEntries((options.header ?? []).map(parseHeader));
    if (options.token) headers.authorization = `Bearer ${options.token}`;

    // A key that does not come from --key belongs to Baton, and must not be sent to another server.
    const isBatonAgent = url.startsWith(`${target.url}/a2a/`);
    const key = isBatonAgent ? target.key : options.key;
    const headersReplaceKey = Object.keys(headers).length > 0 && !options.key;
    const credentials: OutboundCredentials =
      key && !headersReplaceKey ? { type: 'apiKey', key } : { type: 'headers', headers };
    const client = await AgentClient.connect({ url, endpoint }, credentials, { headers }).catch(
      (error: unknown) => throwAgentError(url, error),
    );
    const conversation = new Conversation(client, url, options);
    if (options.task) await conversation.resumeTask(options.task, isInteractive);
    return conversation;
  }

  private constructor(
    readonly client: AgentClient,
    private readonly url: string,
    private readonly options: ConversationOptions,
  ) {
    this.contextId = options.context;
  }

  /**
   * Sends a message and prints the response.
   *
   * @returns The exit code for the end of the turn. A response without a task counts as completed.
   */
  async sendMessage(parts: Part[]): Promise<number> {
    const { replyTarget, contextId } = this;
    const { taskId, questionId: inReplyTo } = replyTarget ?? {};
    const { json, output: outputDirectory } = this.options;
    const message: Message = {
      messageId: randomUUID(),
      role: 'ROLE_USER',
      parts,
      taskId,
      contextId,
      metadata: inReplyTo === undefined ? undefined : { inReplyTo },
    };
    // A reply reuses its task's printer, so that the artifacts of earlier turns are not repeated.
    if (!taskId || !this.printer) this.printer = this.createPrinter();
    const { printer } = this;
    const onEvent = (event: StreamResponse) => {
      if (!json) printer.handleEvent(event);
    };
    let result: SendResult;
    this.isAnswerRejected = false;
    try {
      result = await this.client.sendMessage(message, onEvent);
    } catch (error) {
      await this.handleSendError(error);
      return ExitCode.failed;
    }

    const task = 'task' in result ? result.task : undefined;
    this.contextId = ('task' in result ? result.task : result.message).contextId ?? contextId;
    this.replyTarget = task && getReplyTarget(task);
    if (json) {
      printJson(result, 0);
      if (outputDirectory) saveResultFiles(result, outputDirectory);
    } else {
      printer.printOutcome(task);
    }
    return getExitCode(task?.status.state ?? State.completed);
  }

  /** Prints the open question of `task`, which the next message then answers. */
  private showQuestion(task: Task): void {
    this.replyTarget = getReplyTarget(task);
    if (this.options.json) printJson({ task }, 0);
    else this.createPrinter().printOutcome({ ...task, artifacts: [] });
  }

  /**
   * Without `--in-reply-to`, only an interactive user can be shown the open question. Any other
   * answer is for the task's first question, so that repeating a command cannot approve a later one.
   */
  private async resumeTask(taskId: string, isInteractive: boolean): Promise<void> {
    const { inReplyTo } = this.options;
    this.replyTarget = { taskId, questionId: inReplyTo ?? UNKNOWN_QUESTION_ID };
    if (inReplyTo !== undefined) return;
    const task = await this.client.getTask(taskId).catch((error: unknown) => {
      // An agent without `GetTask` may still accept the answer.
      if (!isRejection(error)) throwAgentError(this.url, error);
    });
    if (!task) return;
    if (isInteractive && getReplyTarget(task)) this.showQuestion(task);
    else this.replyTarget.questionId = getFirstQuestionId(task);
  }

  /**
   * Shows the open question if the message was rejected as the answer to another one.
   *
   * @throws CliError for any other error.
   */
  private async handleSendError(error: unknown): Promise<void> {
    const { replyTarget } = this;
    if (!replyTarget || !isRejection(error)) throwAgentError(this.url, error);
    const task = await this.client.getTask(replyTarget.taskId).catch(() => undefined);
    if (task && isTerminal(task.status.state)) this.replyTarget = undefined;
    const openQuestion = task && getReplyTarget(task);
    if (!openQuestion || openQuestion.questionId === replyTarget.questionId) {
      throwAgentError(this.url, error);
    }
    printDiagnostic(`baton: The answer was rejected: ${getErrorMessage(error)}`);
    printDiagnostic('The task is waiting for the answer to another question:');
    this.showQuestion(task);
    this.isAnswerRejected = true;
  }

  private createPrinter(): TaskPrinter {
    const outputDirectory = this.options.output ?? '.';
    return new TaskPrinter({ isLive: process.stdout.isTTY, outputDirectory });
  }
}

function isRejection(error: unknown): boolean {
  return error instanceof RemoteAgentError && error.kind === 'permanent';
}

function saveResultFiles(result: SendResult, directory: string): void {
  const parts = 'task' in result ? flattenParts(getTaskResult(result.task)) : result.message.parts;
  for (const part of parts) {
    if (part.raw !== undefined) printDiagnostic(`Saved ${saveFilePart(part, directory)}`);
  }
}

function throwAgentError(url: string, error: unknown): never {
  throw new CliError(`${url}: ${getErrorMessage(error)}`);
}

function parseHeader(line: string): [string, string] {
  const [, name, value] = /^([\w-]+):\s*([ -~]+)$/.exec(line) ?? [];
  if (!name || !value) throw new CliError('--header must have the format "Name: value".');
  return [name, value];
}
