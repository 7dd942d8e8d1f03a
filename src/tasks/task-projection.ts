import { applyChunk, mergeMetadata } from '../protocol/artifacts.js';
import { State } from '../protocol/states.js';
import type {
  Artifact,
  Message,
  Metadata,
  StreamResponse,
  Task,
  TaskStatus,
} from '../protocol/types.js';
import type { MessageEvent, StatusEvent, TaskEvent, TaskIdentity } from './task-event.js';

export interface ProjectionOptions {
  /** The number of most recent messages to keep. Default: all. */
  historyLength?: number;
  /** Joins the consecutive text chunks of an artifact into one part. */
  joinText?: boolean;
}

/**
 * Computes a task's A2A representation.
 *
 * @param events The log from its first event. It is not mutated.
 */
export function projectTask(
  task: TaskIdentity,
  events: readonly TaskEvent[],
  options: ProjectionOptions = {},
): Task {
  const artifacts = new Map<string, Artifact>();
  const history: Message[] = [];
  const agentMessageIds = new Set<string>();
  let metadata: Metadata | undefined;
  let status: TaskStatus | undefined;

  const addAgentMessage = (message: Message) => {
    if (!agentMessageIds.has(message.messageId)) history.push(message);
    agentMessageIds.add(message.messageId);
  };

  for (const event of events) {
    if (event.type === 'message') {
      history.push(event.message);
      status = toTaskStatus(event, !status);
      continue;
    }
    if (event.metadata) metadata = mergeMetadata(metadata, event.metadata);
    if (event.type === 'chunk') {
      applyChunk(artifacts, event, options.joinText);
    } else {
      event.history?.forEach(addAgentMessage);
      if (event.message && !event.transient) addAgentMessage(event.message);
      status = toTaskStatus(event);
    }
  }
  if (!status) throw new Error(`Task ${task.id} has no events`);

  const projection = {
    id: task.id,
    contextId: task.contextId,
    status,
    artifacts: artifacts.size > 0 ? [...artifacts.values()] : undefined,
    history,
    metadata: metadata && { ...metadata },
  };
  return limitHistory(projection, options);
}

/** Truncates `task.history` in place, and returns `task`. */
export function limitHistory(task: Task, { historyLength = Infinity }: ProjectionOptions): Task {
  task.history = historyLength > 0 ? task.history?.slice(-historyLength) : undefined;
  return task;
}

function toTaskStatus(event: MessageEvent | StatusEvent, isFirstEvent = false): TaskStatus {
  if (event.type === 'status') {
    return { state: event.state, message: event.message, timestamp: event.at };
  }
  return { state: isFirstEvent ? State.submitted : State.working, timestamp: event.at };
}

export type Transition = Pick<TaskStatus, 'state' | 'timestamp'>;

/** Lists each state that the task has entered, in order. */
export function listTransitions(events: readonly TaskEvent[]): Transition[] {
  const transitions: Transition[] = [];
  for (const event of events) {
    if (event.type === 'chunk') continue;
    const { state, timestamp } = toTaskStatus(event, transitions.length === 0);
    if (state !== transitions.at(-1)?.state) transitions.push({ state, timestamp });
  }
  return transitions;
}

/** Converts any event but a task's first to the update that streams and webhooks send. */
export function toStreamUpdate(
  { id: taskId, contextId }: TaskIdentity,
  event: TaskEvent,
): StreamResponse {
  if (event.type === 'chunk') {
    const { artifact, append, lastChunk, metadata } = event;
    return { artifactUpdate: { taskId, contextId, artifact, append, lastChunk, metadata } };
  }
  const metadata = event.type === 'status' ? event.metadata : undefined;
  return { statusUpdate: { taskId, contextId, status: toTaskStatus(event), metadata } };
}

/** Returns the agent's reply as a standalone message, if it is the task's only output. */
export function getDirectReply(events: readonly TaskEvent[]): Message | undefined {
  const reply = events[1];
  if (reply?.type !== 'status' || !reply.direct || !reply.message) return undefined;
  return { ...reply.message, taskId: undefined };
}
