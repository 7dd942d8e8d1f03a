/** The task states, in the order of their protobuf enum numbers, which start at 1. */
export const State = {
  submitted: 'TASK_STATE_SUBMITTED',
  working: 'TASK_STATE_WORKING',
  completed: 'TASK_STATE_COMPLETED',
  failed: 'TASK_STATE_FAILED',
  canceled: 'TASK_STATE_CANCELED',
  inputRequired: 'TASK_STATE_INPUT_REQUIRED',
  rejected: 'TASK_STATE_REJECTED',
  authRequired: 'TASK_STATE_AUTH_REQUIRED',
} as const;

export type State = (typeof State)[keyof typeof State];

export const STATES = Object.values(State);

export function isTerminal(state: State): boolean {
  return (
    state === State.completed ||
    state === State.failed ||
    state === State.canceled ||
    state === State.rejected
  );
}

export const UNFINISHED_STATES = STATES.filter((state) => !isTerminal(state));

/** Whether a task in `state` accepts a message from its caller. */
export function isInterrupted(state: State): boolean {
  return state === State.inputRequired || state === State.authRequired;
}

/** Whether a blocking caller stops waiting at `state`: the task has finished or needs input. */
export function isTerminalOrInterrupted(state: State): boolean {
  return isTerminal(state) || isInterrupted(state);
}

/**
 * Whether `state` ends the run and its streams. Both may continue at auth-required (A2A §7.6.1).
 */
export function endsTurn(state: State): boolean {
  return isTerminal(state) || state === State.inputRequired;
}

/** Returns the short name of `state`: `input-required` for `TASK_STATE_INPUT_REQUIRED`. */
export function formatState(state: State): string {
  return state.slice('TASK_STATE_'.length).toLowerCase().replace('_', '-');
}
