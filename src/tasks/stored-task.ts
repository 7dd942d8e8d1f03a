import { parseJson } from '../common/json.js';
import type { State } from '../protocol/states.js';
import type { StepRecord } from './step-record.js';
import type { TaskEvent, TaskIdentity } from './task-event.js';

/** One owner's tasks of one agent. Every read on behalf of a caller is restricted to a scope. */
export interface TaskScope {
  agent: string;
  owner: string;
}

/** The owner of every task that was sent without credentials. */
export const ANONYMOUS_OWNER = 'anonymous';

/** A task's row and its events, from one consistent read. `TaskEntity` documents the fields. */
export interface StoredTask extends TaskIdentity, TaskScope {
  contextIdGenerated: boolean;
  revisionId: string;
  state: State;
  visibleToCaller: boolean;
  seq: number;
  bytes: number;
  epoch: number;
  attempts: number;
  events: TaskEvent[];
}

/** A `StoredTask` whose events are still the JSON text from `sqlTaskEvents`. */
export type TaskRow = Omit<StoredTask, 'events'> & { events: string };

export function parseTaskRow(row: TaskRow): StoredTask {
  return { ...row, events: parseEventRows(row.events) };
}

export function parseEventRows(json: string): TaskEvent[] {
  return (parseJson(json) as TaskEvent[][]).flat();
}

export function parseStepRows(rows: { steps: string }[]): StepRecord[] {
  return rows.flatMap((row) => parseJson(row.steps) as StepRecord[]);
}
