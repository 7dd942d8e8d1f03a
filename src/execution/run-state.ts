import type { AgentDefinition } from '../agents/agent-definition.js';
import type { Journal } from './journal/journal.js';
import type { RunOutcome } from './run-outcome.js';
import type { RunTurn } from './turn/run-turn.js';

/**
 * The state of a `TaskRun`. These are all of its transitions:
 *
 * | From               | Trigger                                       | To        | Outcome      |
 * | ------------------ | --------------------------------------------- | --------- | ------------ |
 * | preparing          | `startAgent`                                  | running   |              |
 * | running            | The agent returns, replies, rejects or asks   | finished  | `turn-ended` |
 * | running            | A final error, invalid output, or `timeoutMs` | finished  | `turn-ended` |
 * | running            | A retryable error, or `postpone`              | finished  | `requeue`    |
 * | running            | Idle after `requeueWhenIdle`                  | finished  | `requeue`    |
 * | preparing, running | `fail`, or `requeueTask` if `attempts` is 1   | finished  | `turn-ended` |
 * | preparing, running | `requeueTask`                                 | finished  | `requeue`    |
 * | preparing, running | `markLeaseLost`                               | abandoned | `lost`       |
 * | finished           | `markLeaseLost`                               | abandoned | see below    |
 *
 * The first trigger that ends the run decides its outcome, and later ones are ignored. The exception
 * is a lost lease, which turns `turn-ended` into `lost` because the final status may not have been
 * committed. `TaskRun.outcome` resolves when the run has ended and its write buffer is empty.
 */
export type RunState = ActiveState | EndedState;

export type ActiveState = PreparingState | RunningState;

/** The revision, the agent's code and the step records are being loaded. */
interface PreparingState {
  readonly kind: 'preparing';
  /** `requeueWhenIdle` was called, and takes effect once there is a journal. */
  readonly shouldRequeueWhenIdle: boolean;
}

/** The agent's code is executing, and its output is accepted. */
export interface RunningState {
  readonly kind: 'running';
  readonly definition: AgentDefinition;
  readonly journal: Journal;
  readonly turn: RunTurn;
  /** Enforces `definition.timeoutMs`. */
  readonly timer: NodeJS.Timeout;
}

/** The agent's calls are rejected, although its code may still be executing. */
export interface EndedState {
  /** A finished run still commits its buffered writes. An abandoned run has discarded them. */
  readonly kind: 'finished' | 'abandoned';
  readonly outcome: RunOutcome;
  /** `undefined` if the run ended before its agent started. */
  readonly runningState: RunningState | undefined;
}

export const INITIAL_STATE: RunState = { kind: 'preparing', shouldRequeueWhenIdle: false };

export function isActive(state: RunState): state is ActiveState {
  return state.kind === 'preparing' || state.kind === 'running';
}

/** @returns The state that the run has or had while running; `undefined` if it has not started. */
export function getRunningState(state: RunState): RunningState | undefined {
  if (state.kind === 'preparing') return undefined;
  return state.kind === 'running' ? state : state.runningState;
}

export function toFinishedState(state: ActiveState, outcome: RunOutcome): EndedState {
  return { kind: 'finished', outcome, runningState: getRunningState(state) };
}

export function toAbandonedState(state: RunState): EndedState {
  // A requeue depends on no buffered write, and its statement is fenced by the epoch.
  const keepsOutcome = !isActive(state) && state.outcome.kind === 'requeue';
  return {
    kind: 'abandoned',
    outcome: keepsOutcome ? state.outcome : { kind: 'lost' },
    runningState: getRunningState(state),
  };
}
