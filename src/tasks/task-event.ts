import { randomUUID } from 'node:crypto';
import type { State } from '../protocol/states.js';
import type { ArtifactChunk, Message, Metadata, Part } from '../protocol/types.js';

/**
 * An entry in a task's event log. Events are stored as JSON that later releases must read, so
 * fields can be added but never renamed or removed.
 */
export type TaskEvent = MessageEvent | StatusEvent | ChunkEvent;

/** A message from the caller, which starts a turn. */
export interface MessageEvent {
  type: 'message';
  /** An ISO 8601 timestamp. */
  at: string;
  message: Message;
  request: RequestInfo;
}

/** The details of the request that carried a message, which the agent can read. */
export interface RequestInfo {
  caller?: { id: string; name: string };
  /** The A2A version of the request. */
  version: string;
  metadata?: Metadata;
  acceptedOutputModes?: string[];
  extensions?: string[];
  requestId?: string;
  traceparent?: string;
  /** The calling task, this task's number of ancestors, and the name of the call in the parent. */
  parent?: { taskId: string; depth: number; name?: string };
  /** The earlier tries of this task whose children it reuses, newest first. */
  inheritsFrom?: string[];
  /** What `Turn.idempotencyKey` is derived from. By default, the task's id. */
  idempotencySeed?: string;
}

export interface StatusEvent {
  type: 'status';
  /** An ISO 8601 timestamp. */
  at: string;
  state: State;
  message?: Message;
  /** Merged into the task's metadata. */
  metadata?: Metadata;
  /** Messages that are added to the history without becoming the status message. */
  history?: Message[];
  /** `message` is the agent's whole reply. A caller who has not seen the task receives only that. */
  direct?: true;
  /** `message` is not added to the history. */
  transient?: true;
  /** The task's question was withdrawn. Like a message, this starts a turn. */
  resumed?: true;
}

export interface ChunkEvent extends ArtifactChunk {
  type: 'chunk';
  /**
   * The chunk's origin: the key of the step that emitted it, the epoch of that run, and in `as` the
   * artifact id that the step used, if it differs from the stored one.
   */
  by?: { step: string; epoch: number; as?: string };
}

export interface TaskIdentity {
  id: string;
  contextId: string;
}

/** Consecutive events that were committed together. */
export interface LogSegment {
  /** The sequence number of the last event. A task's first event is number 1. */
  seq: number;
  events: TaskEvent[];
  /** The length of the events' JSON text. */
  bytes: number;
}

export function createAgentMessage(task: TaskIdentity, parts: Part[]): Message {
  return {
    messageId: randomUUID(),
    contextId: task.contextId,
    taskId: task.id,
    role: 'ROLE_AGENT',
    parts,
  };
}

/** Copies `message` and sets the task's ids. */
export function withTaskIds({ id: taskId, contextId }: TaskIdentity, message: Message): Message {
  return { ...message, taskId, contextId };
}

export function createMessageEvent(
  task: TaskIdentity,
  message: Message,
  request: RequestInfo,
): MessageEvent {
  return {
    type: 'message',
    at: new Date().toISOString(),
    message: withTaskIds(task, message),
    request,
  };
}

/** Returns the request of the message that created the task. */
export function getInitialRequest({ events: [firstEvent] }: { events: TaskEvent[] }): RequestInfo {
  return (firstEvent as MessageEvent).request;
}

/** Returns the message event that started the current turn. */
export function getLastMessageEvent({ events }: { events: TaskEvent[] }): MessageEvent {
  return events.findLast((event) => event.type === 'message') as MessageEvent;
}

export function getIdempotencySeed(task: TaskIdentity & { events: TaskEvent[] }): string {
  return getInitialRequest(task).idempotencySeed ?? task.id;
}

export function createStatusEvent(state: State, message?: Message): StatusEvent {
  return { type: 'status', at: new Date().toISOString(), state, message };
}

/** Whether the event is needed to project the task without its artifacts. */
export function isSummaryEvent(event: TaskEvent): boolean {
  return event.type !== 'chunk' || event.metadata !== undefined;
}
