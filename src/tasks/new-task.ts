import { State } from '../protocol/states.js';
import type { StoredTask, TaskScope } from './stored-task.js';
import type { MessageEvent, TaskIdentity } from './task-event.js';

export interface NewTask {
  task: StoredTask;
  /** This process will run the task inline, so it is inserted as leased instead of queued. */
  leased: boolean;
  messageKey: string | undefined;
  /** The ISO 8601 timestamp of the first event. */
  statusAt: string;
  /** `task.events` as JSON. */
  events: string;
}

interface NewTaskOptions {
  visibleToCaller: boolean;
  contextIdGenerated?: boolean;
  messageKey?: string;
}

/** Builds a task for insertion, with `event` as its first event and without a lease. */
export function buildNewTask(
  { id, contextId }: TaskIdentity,
  { agent, owner }: TaskScope,
  revisionId: string,
  event: MessageEvent,
  { visibleToCaller, contextIdGenerated = false, messageKey }: NewTaskOptions,
): NewTask {
  const events = JSON.stringify([event]);
  const task = {
    id,
    contextId,
    contextIdGenerated,
    agent,
    owner,
    revisionId,
    state: State.submitted,
    visibleToCaller,
    seq: 1,
    bytes: Buffer.byteLength(events),
    epoch: 0,
    attempts: 0,
    events: [event],
  };
  return { task, leased: false, messageKey, statusAt: event.at, events };
}
