import type { State } from '../protocol/states.js';
import type { ArtifactChunk, Message, Metadata, Task } from '../protocol/types.js';
import type { CallOptions, CallResult, SkillTool } from './calls.js';
import type { ArtifactDetails, Content, Input } from './content.js';
import type { GenerateRequest, Generation } from './generation.js';
import type { McpServer } from './mcp.js';
import type { Serialized } from './serialized.js';

/** A status update for {@link Turn.emit}. */
export interface StatusChange {
  /**
   * The task's new state. A terminal state or input-required ends the run; auth-required does not.
   * A task never returns to submitted, so that value keeps the current state.
   *
   * @default The current state.
   */
  state?: State;
  /** The status message. Baton sets its `taskId` and `contextId`. */
  message?: Message;
  /** Merged into the task's metadata. */
  metadata?: Metadata;
  /** Messages to add to the task's history without making them the status message. */
  history?: Message[];
  /**
   * Sends {@link message} to streams and webhooks, but keeps it out of the task's history.
   *
   * @default false
   */
  transient?: boolean;
}

/**
 * An agent's interface to one run of one task.
 *
 * A *turn* starts with each message from the caller. A *run* is one call of the agent's `run`
 * function, and a turn takes several runs if one crashes or is retried. Every run executes the
 * function from the start and *replays* what earlier runs recorded: steps return their results,
 * questions return their answers, and calls continue with their existing child tasks.
 *
 * Await the methods that emit output. They resolve without waiting for the commit, unless more than
 * 512 KiB is uncommitted. They reject once the run has ended. They also reject, and fail the task
 * even if the agent catches the error, if the output is not valid A2A or exceeds
 * `BATON_MAX_TASK_BYTES` or `BATON_MAX_BUFFER_BYTES`.
 *
 * The members from {@link latest} on are a low-level interface, for agents that track their own state
 * and use neither {@link step} nor {@link ask}.
 *
 * @example
 * ```ts
 * async function run(turn: Turn) {
 *   const quote = await turn.step('quote', () => fetchQuote(turn.input.text));
 *   const answer = await turn.ask(`That is ${quote.price} euros. Order it?`);
 *   if (answer.text !== 'yes') return turn.reject('Nothing was ordered.');
 *   return { data: await turn.step('order', () => createOrder(quote, turn.taskId)) };
 * }
 * ```
 */
export interface Turn {
  /** The task's id. It is the same in every run, so it can serve as an idempotency key. */
  readonly taskId: string;
  /** The id of the conversation that the task belongs to. */
  readonly contextId: string;
  /**
   * The sender of the latest message, or `undefined` for an anonymous caller. In a child task it is
   * the caller of the root task.
   */
  readonly caller:
    | {
        /** The caller's stable identifier. */
        id: string;
        /** The caller's display name. */
        name: string;
      }
    | undefined;
  /** The message that started the task. It is the same in every run and every turn. */
  readonly input: Input;
  /**
   * The number of this attempt at the current turn, from 1. A retryable error or a crash increments
   * it; {@link postpone} and a graceful shutdown do not.
   */
  readonly attempt: number;
  /**
   * Identifies the current step to another system, so that it applies the step's effect only once.
   * It is a string of 32 hexadecimal digits that differs for each step, and is the same in every
   * run of the task and in every retry of it. Read it inside the step: outside of any step, it
   * identifies the task as a whole.
   *
   * @example
   * ```ts
   * await turn.step('charge', () => payments.charge(order, { idempotencyKey: turn.idempotencyKey }));
   * ```
   */
  readonly idempotencyKey: string;
  /**
   * Aborts when the task is canceled, the run fails or times out, the lease is lost, or the worker
   * shuts down. Pass it to `fetch` and similar APIs. Its `reason` is a `DOMException` named
   * `TimeoutError` if the definition's `timeoutMs` failed the task, and otherwise `AbortError`.
   */
  readonly signal: AbortSignal;

  /**
   * Reads the caller's earlier tasks with this agent in this context. The result is not recorded, so
   * it may differ on replay. An anonymous caller has earlier tasks only in a context whose id Baton
   * generated.
   *
   * @param limit The maximum number of tasks. Default: 20.
   * @returns The most recent tasks, oldest first, up to a total of 32 MiB.
   */
  conversation(limit?: number): Promise<Task[]>;
  /**
   * Reads the tasks that the latest message names in `referenceTaskIds`. The result is not recorded,
   * so it may differ on replay.
   *
   * @returns Those that are the caller's tasks with this agent, in the order of the ids.
   * @throws RangeError if they total more than 32 MiB.
   */
  references(): Promise<Task[]>;

  /**
   * Runs `fn` and records its result. A replay returns that result without running `fn`.
   *
   * A step that a crash interrupted runs again, so give other systems {@link idempotencyKey}.
   * Steps can be nested.
   *
   * Once the agent has gone on from a failed step to another step, a call or a question, a replay
   * throws a plain `Error` with the original's name, message and primitive fields. A new attempt or
   * a retry runs the step again only if nothing after it succeeded, or if the agent threw its error,
   * by itself or as a `cause`, and never after a question or a successful step of the same name.
   *
   * @param name Identifies the step, together with the number of earlier steps of that name, so a
   *   loop or parallel branches can reuse it.
   * @param fn Returns a value that JSON can represent. One that would lose data, such as a `Map`, a
   *   `Response` or `NaN`, fails the task with an error that names the field.
   * @returns The result, once it is committed. It has been through JSON in the first run too, so a
   *   `Date` is returned as a string.
   * @throws Whatever `fn` throws.
   *
   * @example
   * ```ts
   * const rates = await turn.step('fetch rates', async () => {
   *   const response = await fetch(RATES_URL, { signal: turn.signal });
   *   return response.json();
   * });
   * ```
   */
  step<T>(name: string, fn: () => T | Promise<T>): Promise<Serialized<T>>;
  /**
   * Asks the caller a question, and suspends the task once its other steps and calls have settled.
   *
   * The promise never settles in the run that asks, so `catch` and `finally` blocks are not executed
   * there. The answer starts a new run, in which this call resolves. Questions are identified by their
   * order, and parallel ones are asked one at a time. An enclosing step runs again from its start.
   *
   * An answer applies only to the question that it was given for. If a replay reaches a question
   * with different content, it is asked anew, so compute anything that may vary in a step.
   *
   * @param question The content of the status message.
   * @returns The caller's answer.
   *
   * @example
   * ```ts
   * const { text: city } = await turn.ask('Which city?');
   * ```
   */
  ask(
    question: Content,
    options?: {
      /**
       * Suspends the task in auth-required instead of input-required.
       *
       * @default false
       */
      auth?: boolean;
    },
  ): Promise<Input>;

  /**
   * Runs another agent as a child task, on behalf of this task's caller, and waits for its result.
   *
   * The child is created once, however often this task runs: a replay continues with the existing
   * child. Its questions become questions of this task, and it is canceled if this task ends first.
   * While it waits, this task uses no worker slot and does not count toward its `concurrency`.
   *
   * @param agent The slug of an agent that this agent's definition lists in `config.agents`.
   * @param input The content of the child's first message.
   * @param options The call's name, timeout and context, and how its output is forwarded.
   * @returns The output of the completed child task.
   * @throws CallError if the agent is not listed, is disabled or does not accept the message, or if
   *   the child fails, rejects its task, is canceled or exceeds `options.timeoutMs`.
   *
   * @example
   * ```ts
   * const { text } = await turn.call('hotel', 'A room in Vienna', { timeoutMs: 60_000 });
   * ```
   */
  call(agent: string, input: Content, options?: CallOptions): Promise<CallResult>;
  /**
   * Lists the skills of the agents that {@link call} accepts, except disabled agents. The result is
   * not recorded, so it may differ on replay.
   *
   * @returns One element for each skill, and one for each agent that has no skills.
   */
  callees(): Promise<SkillTool[]>;
  /**
   * Requests one response from a registered model, and counts it toward the caller's usage and
   * budget. It is a recorded step, so a replay returns the response without a request. Requests are
   * identified by their order, so wrap parallel ones in steps with different names unless they always
   * start in the same order.
   *
   * @param request The model, the prompt and the format of the response.
   * @returns The response. Tools that it requests are not executed.
   * @throws Error if the model and its fallback fail, or the response does not match `request.schema`.
   * @throws CallError with `fatal` set if the caller's budget is exhausted.
   *
   * @example
   * ```ts
   * const { text } = await turn.generate({
   *   model: 'default',
   *   instructions: 'Summarize the text in one sentence.',
   *   input: turn.input.text,
   * });
   * ```
   */
  generate(request: GenerateRequest): Promise<Generation>;
  /**
   * Returns a client of a registered MCP server. It connects on first use.
   *
   * @param server The server's slug. An unknown slug is reported by the client's methods.
   *
   * @example
   * ```ts
   * const { parts, isError } = await turn.mcp('ledger').callTool('get_costs', { year: 2025 });
   * ```
   */
  mcp(server: string): McpServer;

  /**
   * Sets the task's state to working. It does nothing while the run replays the code before an
   * earlier question, but is repeated after a crash or a retry.
   *
   * @param content The content of the status message. Default: no message.
   * @param metadata The metadata of that message. It is ignored without `content`.
   */
  progress(content?: Content, metadata?: Metadata): Promise<void>;
  /**
   * Emits an artifact, and sets the task's state to working.
   *
   * An artifact that was finished before a question is not emitted again on replay. After a crash or
   * a retry, one that a finished step emitted is kept. Any other is superseded: the new run's
   * artifacts reuse the old ids in order of creation, and a remaining artifact is emptied.
   *
   * @param name The artifact's name, or its name and other fields.
   * @param content The complete content, or a generator or stream. Each item of the latter is
   *   emitted as a chunk, and an empty chunk marks the end.
   * @throws Whatever the generator or stream throws.
   *
   * @example
   * ```ts
   * await turn.artifact('summary', 'All checks passed.');
   * await turn.artifact({ name: 'log', description: 'The build log' }, readLogLines());
   * ```
   */
  artifact(
    name: string | ArtifactDetails,
    content: Content | AsyncIterable<Content> | Generator<Content>,
  ): Promise<void>;
  /**
   * Updates the task's metadata, and sets its state to working. It replays like {@link progress}.
   *
   * @param metadata The keys to set. The task's other keys are kept.
   */
  annotate(metadata: Metadata): Promise<void>;
  /**
   * Completes the task with a message, and ends the run. If the agent has emitted nothing and the
   * caller has not yet seen the task, the caller receives only the message instead of a task.
   *
   * @param content The content of the message, or a complete message.
   */
  reply(content: Content | Message): Promise<void>;
  /**
   * Sets the task's state to rejected, and ends the run. It does not throw to stop the agent's code,
   * so write `return turn.reject(reason)`.
   *
   * @param reason The content of the status message.
   */
  reject(reason: Content): Promise<void>;

  /** The caller's most recent message. In the first turn it is {@link input}. */
  readonly latest: Input;
  /** @returns The task as it was before {@link latest}, or `undefined` in the first turn. */
  previous(): Task | undefined;
  /** The number of the turn: 1 for the task's first message, 2 for the first answer, and so on. */
  readonly number: number;
  /**
   * Stores a value for later runs and tasks to {@link recall}. The caller does not see it.
   *
   * @param name The value's key. It replaces an earlier value of this name.
   * @param value A value that JSON can represent. Any other fails the task, as for {@link step}.
   * @returns A promise that resolves when the value is committed.
   */
  remember(name: string, value: unknown): Promise<void>;
  /**
   * Reads a value that was stored with {@link remember}.
   *
   * @param name The value's key.
   * @param from The id of one of the caller's tasks with this agent, or `'conversation'` for the most
   *   recent of the 20 preceding tasks in this context that has the value. Default: the earlier runs
   *   of this task, which excludes what the current run has stored.
   * @returns The value, or `undefined` if there is none. Its type is not checked.
   */
  recall<T>(name: string, from?: string): Promise<T | undefined>;
  /**
   * Ends this run and requeues the task, without incrementing {@link attempt}. It neither throws nor
   * aborts {@link signal}, so return after calling it.
   *
   * @param delayMs The minimum delay before the next run, in milliseconds; at most 100 years.
   * @param options.cause The error of a failed step that must run again, although others followed it.
   * @throws RangeError if `delayMs` is not a number in that range.
   */
  postpone(delayMs: number, options?: ErrorOptions): void;
  /**
   * Sets the listener that is called, once, when {@link signal} aborts. This is cheaper than reading
   * `signal`, which creates an `AbortSignal`. Unlike the other methods, it cannot be destructured.
   *
   * @param listener Replaces the previous listener. `undefined` removes it.
   */
  onStop(listener: (() => void) | undefined): void;
  /**
   * Reads the task's state from the database. Use it after {@link signal} has aborted, to distinguish
   * a cancellation from a run that will be repeated.
   *
   * @returns Whether the task is canceled.
   * @throws Error if the database is unavailable.
   */
  isCanceled(): Promise<boolean>;
  /**
   * Emits one status update or artifact chunk. Unlike {@link progress} and {@link artifact}, it is
   * never skipped on replay.
   *
   * @param update A status, or a chunk with an `artifact`. A terminal state or input-required ends
   *   the run.
   *
   * @example
   * ```ts
   * await turn.emit({ artifact: { artifactId: 'log', parts: [{ text: line }] }, append: true });
   * await turn.emit({ state: State.completed });
   * ```
   */
  emit(update: StatusChange | ArtifactChunk): Promise<void>;
}
