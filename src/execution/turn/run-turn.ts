import { isMessage, toParts } from '../../agent-kinds/content.js';
import { hashMessageKey } from '../../messaging/message-key.js';
import { endsTurn, State } from '../../protocol/states.js';
import type { ArtifactChunk, Message, Metadata, Task } from '../../protocol/types.js';
import type { SkillTool } from '../../sdk/calls.js';
import type { Content, Input } from '../../sdk/content.js';
import type { Serialized } from '../../sdk/serialized.js';
import type { StatusChange, Turn } from '../../sdk/turn.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import {
  createAgentMessage,
  getIdempotencySeed,
  type MessageEvent,
} from '../../tasks/task-event.js';
import { projectTask } from '../../tasks/task-projection.js';
import { ChildCallManager } from '../children/child-call-manager.js';
import { buildMemoKey, buildTurnSuffix } from '../journal/journal-keys.js';
import type { Journal } from '../journal/journal.js';
import { StepExecutor } from '../journal/step-executor.js';
import type { RunDependencies } from '../run-dependencies.service.js';
import type { FinishOptions } from '../run-event-writer.js';
import { allowLateHandling } from '../uncaught-errors.js';
import { ArtifactEmitter } from './artifact-emitter.js';
import { generateResponse, type ScopedTurn } from './generate.js';
import { getMessageEvent, toInput } from './input.js';
import { createJournaledMcpServer } from './journaled-mcp-server.js';
import { QuestionManager } from './question-manager.js';
import { retryUntilRunEnds, type TurnHost } from './turn-host.js';

/** The total size of the tasks that one call of `conversation` or `references` returns. */
const MAX_RELATED_TASK_BYTES = 32 * 1024 * 1024;

/**
 * The `Turn` that an agent receives; the interface documents its members. They are arrow functions
 * so that an agent can destructure them. The delegates that most runs do not need are created lazily.
 */
export class RunTurn implements Turn {
  readonly taskId: string;
  readonly contextId: string;
  readonly caller: Turn['caller'];
  readonly input: Input;
  readonly latest: Input;
  readonly attempt: number;
  readonly number: number;
  readonly stepExecutor: StepExecutor;
  /** `undefined` until the agent calls another agent. */
  childCallManager?: ChildCallManager;
  private artifactEmitter?: ArtifactEmitter;
  private questionManager?: QuestionManager;
  private readonly messageEvents: MessageEvent[];

  constructor(
    private readonly task: StoredTask,
    private readonly host: TurnHost,
    private readonly journal: Journal,
    private readonly dependencies: RunDependencies,
  ) {
    this.messageEvents = task.events.filter((event) => event.type === 'message');
    const firstEvent = getMessageEvent(task.id, this.messageEvents, 0);
    const lastEvent = getMessageEvent(task.id, this.messageEvents, -1);
    this.taskId = task.id;
    this.contextId = task.contextId;
    this.caller = lastEvent.request.caller;
    this.input = toInput(firstEvent);
    this.latest = firstEvent === lastEvent ? this.input : toInput(lastEvent);
    this.attempt = task.attempts + 1;
    this.number = this.messageEvents.length;
    this.stepExecutor = new StepExecutor(journal, task.epoch, host);
  }

  get signal(): AbortSignal {
    return this.host.abortController.signal;
  }

  get idempotencyKey(): string {
    return hashMessageKey([getIdempotencySeed(this.task), this.journal.currentScope.key]);
  }

  readonly conversation = async (limit = 20): Promise<Task[]> => {
    const tasks = await retryUntilRunEnds(this.host, () =>
      this.dependencies.tasks.findPreviousInContext(this.task, limit, MAX_RELATED_TASK_BYTES),
    );
    return tasks.map((task) => projectTask(task, task.events));
  };

  readonly references = async (): Promise<Task[]> => {
    const taskIds = this.latest.message.referenceTaskIds ?? [];
    const tasks = await retryUntilRunEnds(this.host, () =>
      this.dependencies.tasks.findUpToBytes(this.task, taskIds, MAX_RELATED_TASK_BYTES),
    );
    return tasks.map((task) => projectTask(task, task.events));
  };

  readonly step = <T>(name: string, operation: () => T | Promise<T>): Promise<Serialized<T>> => {
    const key = this.journal.currentScope.allocateKey('step', name);
    if (this.host.isFinished) return allowLateHandling(this.host.abortController.rejectCall());
    this.host.replayStepChunks(key);
    const result = this.stepExecutor.executeStep(key, operation) as Promise<Serialized<T>>;
    return allowLateHandling(result);
  };

  readonly remember = (name: string, value: unknown): Promise<void> =>
    this.host.commitSteps([{ key: buildMemoKey(name), epoch: this.task.epoch, result: value }]);

  readonly recall = async <T>(name: string, from?: string): Promise<T | undefined> => {
    const key = buildMemoKey(name);
    const record =
      from === undefined
        ? this.journal.replayRecord(key)
        : await retryUntilRunEnds(this.host, () =>
            this.dependencies.tasks.findStepRecord(this.task, from, key),
          );
    return (record as { result?: T } | undefined)?.result;
  };

  readonly isCanceled = async (): Promise<boolean> => {
    const [task] = await this.dependencies.tasks.findAll(this.task, [this.taskId], false);
    return task?.state === State.canceled;
  };

  onStop(listener: (() => void) | undefined): void {
    this.host.abortController.stopListener = listener;
  }

  readonly postpone: Turn['postpone'] = (delayMs, options) =>
    this.host.postpone(delayMs, options?.cause);

  readonly ask = (question: Content, { auth = false } = {}): Promise<Input> =>
    this.getQuestionManager().askQuestion(
      this.journal.currentScope.allocateKey('ask'),
      this.buildStatusChange(auth ? State.authRequired : State.inputRequired, question),
    );

  readonly call: Turn['call'] = (agent, input, options = {}) => {
    this.childCallManager ??= new ChildCallManager(
      {
        host: this.host,
        journal: this.journal,
        stepExecutor: this.stepExecutor,
        questionManager: this.getQuestionManager(),
        turnSuffix: this.getTurnSuffix(),
        emit: this.emit,
      },
      this.dependencies.childTasks,
    );
    return allowLateHandling(this.childCallManager.callAgent(agent, input, options));
  };

  readonly callees = (): Promise<SkillTool[]> =>
    retryUntilRunEnds(this.host, () =>
      this.dependencies.childTasks.listSkillTools(this.host.listCallees()),
    );

  readonly generate: Turn['generate'] = (request) =>
    allowLateHandling(
      generateResponse(this.createScopedTurn(), this.host, this.dependencies, request),
    );

  readonly mcp: Turn['mcp'] = (server) =>
    createJournaledMcpServer(this.createScopedTurn(), server, () =>
      retryUntilRunEnds(this.host, () =>
        this.dependencies.mcpConnectionPool.getConnection(server, this.task),
      ),
    );

  readonly progress = async (content?: Content, metadata?: Metadata): Promise<void> => {
    if (this.journal.isReplaying) return;
    const change = this.buildStatusChange(State.working, content);
    if (change.message) change.message.metadata = metadata;
    await this.emit(change);
  };

  readonly annotate = async (metadata: Metadata): Promise<void> => {
    if (!this.journal.isReplaying) await this.emit({ state: State.working, metadata });
  };

  readonly artifact: Turn['artifact'] = (name, content) => {
    const { provisionalRecords } = this.stepExecutor;
    this.artifactEmitter ??= new ArtifactEmitter(this.host, this.journal, provisionalRecords);
    return this.artifactEmitter.emitArtifact(name, content);
  };

  readonly reply = async (content: Content | Message): Promise<void> => {
    const message = isMessage(content) ? content : createAgentMessage(this.task, toParts(content));
    await this.finishTurn({ state: State.completed, message }, { direct: true });
  };

  readonly reject = async (reason: Content): Promise<void> => {
    await this.finishTurn(this.buildStatusChange(State.rejected, reason));
  };

  readonly previous = (): Task | undefined => {
    if (this.messageEvents.length === 1) return undefined;
    const { id, events } = this.task;
    const turnStartIndex = events.indexOf(getMessageEvent(id, this.messageEvents, -1));
    return projectTask(this.task, events.slice(0, turnStartIndex));
  };

  readonly emit = async (update: StatusChange | ArtifactChunk): Promise<void> => {
    const { host, journal } = this;
    if ('artifact' in update) {
      await host.writeOutput((writer) => writer.writeChunk(update, journal.currentScope.key));
    } else if (update.state && endsTurn(update.state)) {
      await this.finishTurn(update);
    } else {
      await host.writeOutput((writer) => writer.writeStatus(update));
    }
  };

  /**
   * An agent that requests input through `emit` instead of `ask` takes a different path in its next
   * turn, where its calls, generations and MCP requests must not replay the results of the previous
   * turn. So their names end with the latest turn that did not start with the answer to an `ask`.
   */
  private getTurnSuffix(): string {
    let turnIndex = this.number - 1;
    while (turnIndex > 0 && this.journal.isAnswerTurn(turnIndex)) turnIndex--;
    return buildTurnSuffix(turnIndex);
  }

  private createScopedTurn(): ScopedTurn {
    const { signal, emit, remember, recall } = this;
    const turnSuffix = this.getTurnSuffix();
    const step: Turn['step'] = (name, operation) => this.step(name + turnSuffix, operation);
    return { signal, step, emit, remember, recall };
  }

  private getQuestionManager(): QuestionManager {
    this.questionManager ??= new QuestionManager(this.host, this.journal, this.number, () => [
      ...this.stepExecutor.provisionalRecords,
      ...(this.artifactEmitter?.listOpenStreamRecords() ?? []),
    ]);
    return this.questionManager;
  }

  /** Goes through `writeOutput` so that the call rejects if the run has already ended. */
  private finishTurn(change: StatusChange, options?: FinishOptions): Promise<void> | undefined {
    return this.host.writeOutput(() => this.host.finishTurn(change, options));
  }

  private buildStatusChange(state: State, content?: Content): StatusChange {
    if (content === undefined) return { state };
    return { state, message: createAgentMessage(this.task, toParts(content)) };
  }
}
