/** Reads server-sent events from a response on demand, and records everything that it has read. */
export class SseReader {
  /** The parsed events, unwrapped from their JSON-RPC envelopes. */
  events = [];
  /** The numeric `id` of each element of `events`, or NaN if it had none. */
  eventIds = [];
  commentCount = 0;
  pendingFrames = [];
  partialFrame = '';

  constructor(response) {
    this.headers = response.headers;
    this.reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  }

  /** Reads the next event, skipping comments. @returns undefined at the end of the stream. */
  async readEvent() {
    for (let frame; (frame = await this.readFrame());) {
      if (frame.startsWith(':')) continue;
      const data = JSON.parse(frame.slice(frame.indexOf('data: ') + 6));
      this.eventIds.push(Number(/^id: (\d+)/.exec(frame)?.[1]));
      this.events.push(data.result ?? data);
      return this.events.at(-1);
    }
  }

  /** Reads the raw text of the next event or comment. @returns undefined at the end of the stream. */
  async readFrame() {
    while (this.pendingFrames.length === 0) {
      const { value, done } = await this.reader.read();
      if (done) return undefined;
      this.partialFrame += value;
      if (!value.includes('\n')) continue;
      this.pendingFrames = this.partialFrame.split('\n\n');
      this.partialFrame = this.pendingFrames.pop();
    }
    const frame = this.pendingFrames.shift();
    if (frame.startsWith(':')) this.commentCount++;
    return frame;
  }

  /** Reads up to the first event that satisfies `predicate`, and returns it. @throws If none does. */
  async readUntil(predicate) {
    for (let event; (event = await this.readEvent());) if (predicate(event)) return event;
    throw new Error(`The stream ended before an event satisfied the predicate: ${predicate}`);
  }

  /** Reads to the end of the stream. @returns Every event, including those read earlier. */
  async readAllEvents() {
    while (await this.readEvent());
    return this.events;
  }

  close() {
    return this.reader.cancel();
  }
}

const joinTextParts = ({ parts }) => parts.map((part) => part.text).join('');

/** Formats each event as a short string, such as `task SUBMITTED`, `WORKING` or `chunk hello`. */
export function summarizeEvents(events) {
  const formatState = ({ status }) => status.state.replace('TASK_STATE_', '');
  return events.map(({ task, message, statusUpdate, artifactUpdate }) => {
    if (task) return `task ${formatState(task)}`;
    if (message) return `message ${joinTextParts(message)}`;
    if (statusUpdate) return formatState(statusUpdate);
    return `chunk ${joinTextParts(artifactUpdate.artifact)}`;
  });
}

/** Applies stream events as the A2A specification defines. @returns The text of each artifact. */
export function assembleArtifactTexts(events) {
  const textsByArtifactId = new Map();
  const applyArtifact = (artifact, append) => {
    const prefix = append ? (textsByArtifactId.get(artifact.artifactId) ?? '') : '';
    textsByArtifactId.set(artifact.artifactId, prefix + joinTextParts(artifact));
  };
  for (const { task, artifactUpdate } of events) {
    for (const artifact of task?.artifacts ?? []) applyArtifact(artifact, false);
    if (artifactUpdate) applyArtifact(artifactUpdate.artifact, artifactUpdate.append);
  }
  return [...textsByArtifactId.values()];
}
