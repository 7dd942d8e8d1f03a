/**
 * A2A 1.0 objects in their JSON wire format. Baton stores them, projects them and passes them to
 * agents in this same format.
 */
import type { State } from './states.js';

export type Metadata = Record<string, unknown>;

/** Exactly one of `text`, `raw`, `url` and `data` is set. */
export interface Part {
  text?: string;
  /** A file's bytes, in base64. */
  raw?: string;
  url?: string;
  data?: unknown;
  filename?: string;
  mediaType?: string;
  metadata?: Metadata;
}

export interface Message {
  messageId: string;
  contextId?: string;
  taskId?: string;
  role: 'ROLE_USER' | 'ROLE_AGENT';
  parts: Part[];
  metadata?: Metadata;
  extensions?: string[];
  referenceTaskIds?: string[];
}

export interface Artifact {
  artifactId: string;
  name?: string;
  description?: string;
  parts: Part[];
  metadata?: Metadata;
  extensions?: string[];
}

export interface TaskStatus {
  state: State;
  message?: Message;
  timestamp: string;
}

export interface Task {
  id: string;
  contextId: string;
  status: TaskStatus;
  artifacts?: Artifact[];
  history?: Message[];
  metadata?: Metadata;
}

export interface ArtifactChunk {
  artifact: Artifact;
  append?: boolean;
  lastChunk?: boolean;
  metadata?: Metadata;
}

interface TaskReference {
  taskId: string;
  contextId: string;
}

export type SendResult = { task: Task } | { message: Message };

export type StreamResponse =
  | SendResult
  | { statusUpdate: TaskReference & { status: TaskStatus; metadata?: Metadata } }
  | { artifactUpdate: TaskReference & ArtifactChunk };
