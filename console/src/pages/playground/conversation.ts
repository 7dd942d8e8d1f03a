import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isConnectionFailure, runWithReconnect } from '../../../../src/common/reconnect';
import { applyChunk } from '../../../../src/protocol/artifacts';
import {
  isInterrupted,
  isTerminal,
  isTerminalOrInterrupted,
  State,
} from '../../../../src/protocol/states';
import type {
  Artifact,
  Part,
  SendResult,
  StreamResponse,
  Task,
  TaskStatus,
} from '../../../../src/protocol/types';
import { ApiError, sendRequest } from '../../lib/api';
import { parseJson, readJson } from '../../lib/json';

/** One user message and the agent's response to it. */
export interface ChatTurn {
  userParts: Part[];
  taskId?: string;
  status?: Pick<TaskStatus, 'state' | 'message'>;
  /** The artifacts received during this turn, by id. */
  artifacts: Map<string, Artifact>;
  error?: Error;
  isPending: boolean;
}

/** An error other than an `ApiError` comes from a broken stream. */
function isRetryable(error: unknown): boolean {
  return !(error instanceof ApiError) || isConnectionFailure(error.status);
}

/** A client of an agent's public A2A HTTP+JSON endpoint, holding the state of one chat. */
export class Conversation {
  readonly turns: ChatTurn[] = [];
  private contextId?: string;
  private abortController = new AbortController();

  /** @param onChange Called after each mutation of `turns`. */
  constructor(
    private readonly slug: string,
    private readonly onChange: () => void,
  ) {}

  get lastTurn(): ChatTurn | undefined {
    return this.turns.at(-1);
  }

  /**
   * The turn whose question is waiting for the user's reply, if any. Turns without a status are
   * skipped: the server rejected their message, so the task is still waiting.
   */
  get interruptedTurn(): ChatTurn | undefined {
    const turn = this.turns.findLast(({ status }) => status);
    return turn?.status && isInterrupted(turn.status.state) ? turn : undefined;
  }

  /** Starts a task, or replies to the interrupted one. Errors are stored in the new turn. */
  async sendMessage(parts: Part[], { streaming }: { streaming: boolean }): Promise<void> {
    const { interruptedTurn, contextId } = this;
    const taskId = interruptedTurn?.taskId;
    const inReplyTo = interruptedTurn?.status?.message?.messageId;
    const metadata = inReplyTo ? { inReplyTo } : undefined;
    // `crypto.randomUUID` is unavailable outside secure contexts.
    const messageId = crypto.getRandomValues(new Uint32Array(4)).join('-');
    const body = JSON.stringify({
      message: { messageId, role: 'ROLE_USER', parts, taskId, contextId, metadata },
    });
    const turn: ChatTurn = { userParts: parts, taskId, artifacts: new Map(), isPending: true };
    this.turns.push(turn);
    this.abortController = new AbortController();
    await this.trackRequest(turn, async () => {
      try {
        if (streaming) return await this.streamResponse(turn, body);
        const response = await this.callAgent('POST', 'message:send', body);
        this.applyEvent(turn, await readJson<SendResult>(response));
      } catch (error) {
        const isRejectedAnswer = taskId && !turn.status && !isRetryable(error);
        if (isRejectedAnswer) await this.refreshQuestion(turn, inReplyTo);
        throw error;
      }
    });
  }

  /** Cancels the most recent task. */
  async cancelTask(): Promise<void> {
    const turn = this.turns.findLast(({ taskId }) => taskId);
    if (!turn) return;
    await this.trackRequest(turn, async () => {
      const response = await this.callAgent('POST', `tasks/${turn.taskId}:cancel`);
      turn.status = (await readJson<Task>(response)).status;
    });
  }

  /** Aborts the open request without canceling its task. */
  disconnect(): void {
    this.abortController.abort();
  }

  /**
   * Shows the task's status in `turn` if another caller has answered or canceled the task.
   *
   * @throws Error if the task has an open question other than `answeredId`.
   */
  private async refreshQuestion(turn: ChatTurn, answeredId: string | undefined): Promise<void> {
    const task = await this.callAgent('GET', `tasks/${turn.taskId}?historyLength=0`)
      .then(readJson<Task>)
      .catch(() => undefined);
    if (!task) return;
    const { state, message } = task.status;
    if (isTerminal(state)) turn.status = task.status;
    if (!isInterrupted(state) || message?.messageId === answeredId) return;
    turn.status = task.status;
    throw new Error('The answer was rejected: its question is no longer open. The task now asks:');
  }

  private async trackRequest(turn: ChatTurn, request: () => Promise<void>): Promise<void> {
    this.onChange();
    try {
      await request();
    } catch (error) {
      turn.error = error as Error;
    }
    turn.isPending = false;
    this.onChange();
  }

  /** Streams until the task ends or is interrupted. A broken stream resumes from its last event. */
  private async streamResponse(turn: ChatTurn, body: string): Promise<void> {
    let lastEventId: string | undefined;
    const readStream = async (resetAttempts: () => void) => {
      const response = await (lastEventId
        ? this.callAgent('POST', `tasks/${turn.taskId}:subscribe`, undefined, {
            'Last-Event-ID': lastEventId,
          })
        : this.callAgent('POST', 'message:stream', body));
      const reader = response
        .body!.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      while (true) {
        const { done, value: serverSentEvent } = await reader.read();
        if (done) throw new Error('The stream closed before the turn ended.');
        this.applyStreamData(turn, serverSentEvent.data);
        lastEventId = serverSentEvent.id;
        if (turn.status && isTerminalOrInterrupted(turn.status.state)) return reader.cancel();
        resetAttempts();
      }
    };
    try {
      await runWithReconnect(readStream, { isRetryable, signal: this.abortController.signal });
    } catch (error) {
      if (!isRetryable(error)) throw error;
      throw new Error('The connection to Baton was lost. The task may still be running.', {
        cause: error,
      });
    }
  }

  private applyStreamData(turn: ChatTurn, data: string): void {
    const event = parseJson(data) as StreamResponse | { error: { message: string } };
    if ('error' in event) throw new ApiError(event.error.message, 400);
    // A task snapshot repeats artifacts from earlier turns or from before a reconnect.
    this.applyEvent(turn, 'task' in event ? { task: { ...event.task, artifacts: [] } } : event);
  }

  private applyEvent(turn: ChatTurn, event: StreamResponse): void {
    if ('message' in event) {
      this.contextId = event.message.contextId;
      turn.status = { state: State.completed, message: event.message };
    } else if ('task' in event) {
      this.contextId = event.task.contextId;
      turn.taskId = event.task.id;
      turn.status = event.task.status;
      for (const artifact of event.task.artifacts ?? []) applyChunk(turn.artifacts, { artifact });
    } else if ('artifactUpdate' in event) {
      applyChunk(turn.artifacts, event.artifactUpdate, true);
    } else if (!event.statusUpdate.status.message?.metadata?.artifact) {
      turn.status = event.statusUpdate.status;
    }
    this.onChange();
  }

  private callAgent(
    method: 'GET' | 'POST',
    path: string,
    body?: string,
    extraHeaders = {},
  ): Promise<Response> {
    return sendRequest(`/a2a/${encodeURIComponent(this.slug)}/${path}`, {
      method,
      body,
      headers: { 'A2A-Version': '1.0', 'Content-Type': 'application/json', ...extraHeaders },
      signal: this.abortController.signal,
    });
  }
}
