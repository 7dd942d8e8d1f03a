import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import { type State, UNFINISHED_STATES } from '../../protocol/states.js';

/** Excludes tasks that ended in a direct reply, because their callers saw only a message. */
export const SQL_IS_LISTED = `(shown OR state <> 'TASK_STATE_COMPLETED')`;

export const SQL_IS_UNFINISHED = `state IN ('${UNFINISHED_STATES.join("', '")}')`;

/** Excludes the states that every task passes through, and the state in which most finish. */
export const SQL_HAS_RARE_STATE = `state NOT IN ('TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING', 'TASK_STATE_COMPLETED')`;

/** The columns needed to find, list and lease a task. Its content is in `task_events`. */
@Entity('tasks')
@Index('tasks_by_owner', ['agent', 'owner', 'statusAt', 'id', 'state'], { where: SQL_IS_LISTED })
@Index('tasks_by_agent', ['agent', 'id'])
@Index('tasks_by_client', ['owner', 'id'])
@Index('tasks_by_state', ['state', 'id'], { where: SQL_HAS_RARE_STATE })
@Index('tasks_by_agent_and_state', ['agent', 'state', 'id'], { where: SQL_HAS_RARE_STATE })
@Index('tasks_by_context', ['contextId'])
@Index('tasks_leased', ['leaseUntil'], { where: 'lease_until IS NOT NULL' })
@Index('tasks_queued', ['queuedAt'], { where: 'queued_at IS NOT NULL' })
@Index('tasks_held', ['agent', 'id'], { where: "queued_at = 'infinity'" })
@Index('tasks_apart', ['agent'], { where: 'crashes >= 2 AND queued_at IS NOT NULL' })
@Index('tasks_unfinished', ['owner'], { where: `parent_id IS NULL AND ${SQL_IS_UNFINISHED}` })
@Index('tasks_unfinished_children', ['id'], {
  where: `parent_id IS NOT NULL AND ${SQL_IS_UNFINISHED}`,
})
@Index('tasks_by_parent', ['parentId', 'id'], { where: 'parent_id IS NOT NULL' })
export class TaskEntity {
  /** A UUIDv7: new rows are adjacent in the indexes, and 74 random bits make it unguessable. */
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'tasks_pkey' })
  id!: string;

  @Column({ type: 'text', collation: 'C' })
  agent!: string;

  /** The agent's revision when the task was created. */
  @Column('uuid', { name: 'revision_id' })
  revisionId!: string;

  @Column({ type: 'text', collation: 'C' })
  owner!: string;

  @Column({ type: 'text', name: 'context_id', collation: 'C' })
  contextId!: string;

  /** The task that called this one. */
  @Column('uuid', { name: 'parent_id', nullable: true })
  parentId!: string | null;

  /** The name of the call in the parent task. */
  @Column('text', { name: 'call_name', nullable: true })
  callName!: string | null;

  /** The task that an operator retried by creating this one. */
  @Column('uuid', { name: 'retry_of', nullable: true })
  retryOf!: string | null;

  /** The task that retries this one. A task is retried at most once. */
  @Column('uuid', { name: 'retried_as', nullable: true })
  retriedAs!: string | null;

  /** Baton generated `contextId` for this task, because the caller sent none. */
  @Column('boolean', { name: 'context_issued' })
  contextIdGenerated!: boolean;

  @Column({ type: 'text', collation: 'C' })
  state!: State;

  @Column('timestamptz', { name: 'status_at' })
  statusAt!: Date;

  @Column('timestamptz', { name: 'created_at', default: () => 'now()' })
  createdAt!: Date;

  /** The caller may have seen the task, so a direct reply can no longer replace it. */
  @Column('boolean', { name: 'shown' })
  visibleToCaller!: boolean;

  /** The sequence number of the last event. */
  @Column('integer')
  seq!: number;

  /** The size of the stored events and steps. */
  @Column('integer')
  bytes!: number;

  /** The fencing token. Each claim, requeue and transition increments it, and stale writes fail. */
  @Column('integer')
  epoch!: number;

  /** The number of failed runs in the current turn. */
  @Column('integer', { default: 0 })
  attempts!: number;

  /** How many of `attempts` ended with an expired lease, because the worker crashed or stalled. */
  @Column('integer', { default: 0 })
  crashes!: number;

  /**
   * Set while the run has released its concurrency permit: `waiting` while it waits for a child, and
   * `returning` while it waits to reacquire the permit.
   */
  @Column('text', { name: 'aside', nullable: true })
  permitState!: 'waiting' | 'returning' | null;

  /** When the lease expires. Set while a worker runs the task. */
  @Column('timestamptz', { name: 'lease_until', nullable: true })
  leaseUntil!: Date | null;

  /**
   * Set while the task waits for a worker. It is the time at which its job became due, or infinity
   * if the task is throttled: it waits for a permit under its agent's `concurrency`.
   */
  @Column('timestamptz', { name: 'queued_at', nullable: true })
  queuedAt!: Date | null;
}
