import type { Content } from './content.js';
import type { Turn } from './turn.js';

/** The default export of a module agent. Create it with {@link defineAgent}. */
export interface Agent {
  /**
   * Executes one run of a task.
   *
   * After an answer, a retry or a crash, this function is called again from the start, possibly in
   * another process. Put side effects and nondeterministic code in {@link Turn.step}, and outside of
   * steps take the same path for the same results.
   *
   * @param turn The task's input, and the operations that the agent can perform on the task.
   * @returns The content of an artifact named `result`, or nothing for no such artifact. Returning
   *   completes the task, unless the run has already ended or the agent has left the task in
   *   auth-required, where it is then suspended.
   * @throws Any error, to fail the task. The caller sees the error's message. A `RetryableError`
   *   requests another attempt instead.
   */
  run(turn: Turn): Promise<Content | void> | Content | void;
}

/**
 * Declares a module agent, so that an editor or the compiler infers the type of `turn`.
 *
 * @param agent The agent's implementation.
 * @returns `agent`, unchanged.
 *
 * @example
 * ```ts
 * import { defineAgent } from 'baton';
 *
 * export default defineAgent({
 *   run: (turn) => `You said: ${turn.input.text}`,
 * });
 * ```
 */
export function defineAgent(agent: Agent): Agent {
  return agent;
}
