import type { Artifact, Metadata } from '../protocol/types.js';
import type { Contents } from './content.js';

/** The options of `Turn.call`. */
export interface CallOptions {
  /**
   * Names the call in the `path` of forwarded messages and in forwarded artifacts. It is part of the
   * call's identity on replay, so give parallel calls to one agent different names unless they
   * always start in the same order. At most 256 characters.
   *
   * @default The slug of the called agent.
   */
  name?: string;
  /** The `metadata` of the message that the child task receives. */
  metadata?: Metadata;
  /**
   * The {@link CallResult.contextId} of an earlier call, to continue its conversation. At most 256
   * characters.
   *
   * @default A new context for each call.
   */
  contextId?: string;
  /**
   * The time limit for each turn of the child task, in milliseconds. When it
   * expires, the child is canceled and the call throws a `CallError`. It counts from the child's
   * latest message, so it includes time in the queue but not the wait for an answer, and a replay
   * does not restart it.
   *
   * @default No limit other than the `timeoutMs` of the two agents' definitions.
   */
  timeoutMs?: number;
  /**
   * Marks calls as tries of the same work. Child tasks that one task starts with the same value get
   * the same values of `Turn.idempotencyKey`.
   *
   * @default A value that differs for each call.
   */
  idempotencyKey?: string;
  /**
   * How this task's caller sees the child's output while it runs. The child's questions are
   * forwarded with every value.
   *
   * - `progress`: its status messages and artifact chunks become status messages that stay out of
   *   the history. A file over 48 KiB is replaced by its name.
   * - `artifacts`: its artifacts become artifacts of this task, named after {@link name}. Its status
   *   messages are forwarded as with `progress`.
   * - `none`: no output is forwarded.
   *
   * @default 'progress'
   */
  relay?: 'progress' | 'artifacts' | 'none';
}

/** The output of a completed child task. `text`, `data` and `files` cover all of `artifacts`. */
export interface CallResult extends Contents {
  /** The id of the child task. */
  readonly taskId: string;
  /** The child's context. Pass it as {@link CallOptions.contextId} to continue the conversation. */
  readonly contextId: string;
  /**
   * The child's artifacts, with their text chunks joined. If it has none, its final message, if
   * any, is the only element and has no name.
   */
  readonly artifacts: Omit<Artifact, 'artifactId'>[];
}

/** A skill of an agent, or an agent without skills, described as a tool for a model. */
export interface SkillTool {
  /**
   * A tool name of at most 64 characters that every model provider and MCP client accepts. It
   * depends only on {@link agent} and {@link skillId}.
   */
  name: string;
  /** The agent's display name, followed by the skill's if there is one. */
  title: string;
  /** The title, description, tags, examples and media types, as lines of text for a model. */
  description: string;
  /** The agent's slug, to pass to `Turn.call`. */
  agent: string;
  /** The skill's id, or `undefined` for an agent without skills. */
  skillId?: string;
}
