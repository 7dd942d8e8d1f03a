import { withTimeout } from '../common/timeout.js';
import { endsTurn, isTerminal, State } from '../protocol/states.js';
import type { StreamResponse } from '../protocol/types.js';
import type { StoredTask } from '../tasks/stored-task.js';
import type { TaskEvent, TaskIdentity } from '../tasks/task-event.js';
import {
  getDirectReply,
  type ProjectionOptions,
  projectTask,
  toStreamUpdate,
} from '../tasks/task-projection.js';
import type { TaskSubscription } from '../tasks/task-subscription.js';

/** How long a new stream waits for the event that shows if the response is a message or a task. */
const FIRST_EVENT_TIMEOUT_MS = 3000;
const MAX_FRAMES_PER_READ = 256;

export interface StreamFrame {
  /** The sequence number of the last event that `response` includes. */
  id: number;
  response: StreamResponse;
}

/** One caller's stream of a task: a snapshot, then every later event until the turn ends. */
export class TaskStream {
  private readonly identity: TaskIdentity;
  /** The snapshot or the direct reply, until it has been read. */
  private initialFrame?: StreamFrame;
  /** The events from `bufferIndex` on have not been read yet. */
  private bufferedEvents: TaskEvent[] = [];
  private bufferIndex = 0;
  /** The sequence number of the last event in a frame. */
  private seq = 0;
  /** An interruption before this sequence number has had its reply, so it does not end the stream. */
  private minEndSeq = 0;
  /** Whether no event follows `bufferedEvents`. */
  private hasEnded = false;
  /** The read of the subscription that outlasted `FIRST_EVENT_TIMEOUT_MS`. */
  private pendingRead?: Promise<TaskEvent[] | undefined>;

  private constructor(
    { id, contextId }: TaskIdentity,
    private readonly subscription: TaskSubscription,
  ) {
    this.identity = { id, contextId };
  }

  /**
   * Creates the response stream of a message.
   *
   * @param markVisible Called if the agent's first event does not arrive in time. The response is
   *   then a task, even if the agent goes on to send only a message.
   */
  static async createForSend(
    task: StoredTask,
    subscription: TaskSubscription,
    projection: ProjectionOptions,
    markVisible: () => Promise<void>,
  ): Promise<TaskStream> {
    const stream = new TaskStream(task, subscription);
    let firstEvents: TaskEvent[] | undefined;
    let { visibleToCaller } = task;
    if (!visibleToCaller && task.seq === 1) {
      const firstRead = subscription.next();
      firstEvents = await withTimeout(firstRead, FIRST_EVENT_TIMEOUT_MS, () => {
        stream.pendingRead = firstRead;
        return undefined;
      });
      if (!firstEvents) await markVisible();
      visibleToCaller = !firstEvents;
    }
    const events = firstEvents ? task.events.concat(firstEvents) : task.events;
    const message = visibleToCaller ? undefined : getDirectReply(events);
    if (message) {
      stream.initialFrame = { id: events.length, response: { message } };
      stream.hasEnded = true;
      return stream;
    }
    // An SDK executor first publishes the task as submitted. That event belongs to the snapshot.
    const startsWithSubmitted =
      firstEvents?.[0]?.type === 'status' && firstEvents[0].state === State.submitted;
    const snapshotSeq = task.seq + (startsWithSubmitted ? 1 : 0);
    stream.setSnapshot(events.slice(0, snapshotSeq), projection);
    stream.hasEnded = endsTurn(task.state);
    stream.bufferEvents(events.slice(snapshotSeq));
    return stream;
  }

  /** @param startSeq The last event in the snapshot. `subscription` must start after that event. */
  static createForSubscription(
    task: StoredTask,
    subscription: TaskSubscription,
    startSeq: number,
  ): TaskStream {
    const stream = new TaskStream(task, subscription);
    stream.setSnapshot(task.events.slice(0, startSeq), {});
    stream.minEndSeq = task.seq;
    stream.hasEnded = startSeq === task.seq && isTerminal(task.state);
    return stream;
  }

  /** Whether the last frame has been read. */
  get isDone(): boolean {
    return this.hasEnded && !this.initialFrame && this.bufferedEvents.length === 0;
  }

  /**
   * Waits for the next batch of frames.
   *
   * @returns `undefined` at the end, after the caller has disconnected, or when the node shuts down.
   */
  async readFrames(): Promise<StreamFrame[] | undefined> {
    const frames = this.initialFrame ? [this.initialFrame] : [];
    this.initialFrame = undefined;
    if (frames.length === 0 && this.bufferedEvents.length === 0) {
      const events = this.hasEnded
        ? undefined
        : await (this.pendingRead ?? this.subscription.next());
      this.pendingRead = undefined;
      if (!events) return undefined;
      this.bufferEvents(events);
    }
    const startIndex = this.bufferIndex;
    this.bufferIndex += MAX_FRAMES_PER_READ;
    for (const event of this.bufferedEvents.slice(startIndex, this.bufferIndex)) {
      frames.push({ id: ++this.seq, response: toStreamUpdate(this.identity, event) });
    }
    if (this.bufferIndex >= this.bufferedEvents.length) {
      this.bufferedEvents = [];
      this.bufferIndex = 0;
    }
    return frames;
  }

  private setSnapshot(events: TaskEvent[], projection: ProjectionOptions): void {
    this.seq = events.length;
    const task = projectTask(this.identity, events, projection);
    this.initialFrame = { id: this.seq, response: { task } };
  }

  /** Discards the events after the one that ends the stream. */
  private bufferEvents(events: TaskEvent[]): void {
    const endIndex = events.findIndex(
      (event, index) =>
        event.type === 'status' && endsTurn(event.state) && this.seq + index + 1 >= this.minEndSeq,
    );
    this.bufferedEvents = endIndex === -1 ? events : events.slice(0, endIndex + 1);
    this.hasEnded ||= endIndex !== -1;
  }
}
