import { State } from '../../protocol/states.js';
import type { Turn } from '../../sdk/turn.js';

/** The journal key of a task's `RemoteTaskState`. */
export const REMOTE_STATE_KEY = 'remote';

const MIN_CONTEXT_WAIT_MS = 50;
const MAX_CONTEXT_WAIT_MS = 30_000;

export interface RemoteQuestion {
  /** The ID that the remote agent gave to the question's message, if any. */
  messageId?: string;
  /** The hash of the question's parts. */
  digest: string;
}

/** A task's progress with its remote agent. It is stored, so fields may only be added. */
export interface RemoteTaskState {
  /** The number of the last turn whose message may have reached the remote agent. */
  sending?: number;
  /** The number of the last turn whose message the remote agent acknowledged, or no longer needs. */
  sent?: number;
  taskId?: string;
  contextId?: string;
  /** The endpoint that issued `taskId` and `contextId`. */
  url?: string;
  /** The fingerprint of the remote status whose question the latest message answers. */
  answered?: string;
  /** The question on which the task was suspended, until the remote agent has its answer. */
  question?: RemoteQuestion;
  /** When the current outage of the remote agent began, in milliseconds since the epoch. */
  downSince?: number;
}

/**
 * Loads the state of another task.
 *
 * @param source A task ID, or `conversation` for the conversation's latest task that has a state.
 * @returns `undefined` if there is none, or if it belongs to an endpoint other than `url`.
 */
export async function findRelatedState(
  turn: Turn,
  source: string,
  url: string | undefined,
): Promise<RemoteTaskState | undefined> {
  const state = await turn.recall<RemoteTaskState>(REMOTE_STATE_KEY, source);
  return state?.url === url ? state : undefined;
}

/**
 * Sets `state.url`, and `state.contextId` to the conversation's remote context if there is one.
 *
 * @returns A delay in milliseconds if the previous task has yet to receive its remote context.
 *   Sending before then would split the conversation into two remote contexts.
 */
export async function joinRemoteContext(
  turn: Turn,
  state: RemoteTaskState,
  url: string,
): Promise<number | undefined> {
  state.url = url;
  if (state.taskId || state.sending) return undefined;
  state.contextId ??= (await findRelatedState(turn, 'conversation', url))?.contextId;
  if (state.contextId) return undefined;

  const [previousTask] = await turn.conversation(1);
  if (!previousTask) return undefined;
  const { status } = previousTask;
  if (status.state === State.submitted || status.state === State.working) {
    const elapsedMs = Date.now() - Date.parse(status.timestamp);
    return Math.min(Math.max(elapsedMs / 2, MIN_CONTEXT_WAIT_MS), MAX_CONTEXT_WAIT_MS);
  }
  // The previous task may have received its context since the first lookup.
  state.contextId ??= (await findRelatedState(turn, 'conversation', url))?.contextId;
  return undefined;
}
