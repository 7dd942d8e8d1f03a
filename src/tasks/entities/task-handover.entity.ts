import { Column, Entity, PrimaryColumn } from 'typeorm';

/**
 * `claimed` means that a worker leased the task. The others are reasons for requeuing it:
 *
 * - `failed`: the run failed.
 * - `crashed`: the lease expired.
 * - `postponed`: the run asked to be continued after a delay.
 * - `handed-over`: the worker released the task without a failure, for example at shutdown.
 * - `load-failed`: the worker could not load the task's revision.
 */
export const HANDOVER_KINDS = [
  'claimed',
  'failed',
  'crashed',
  'postponed',
  'handed-over',
  'load-failed',
] as const;

/**
 * A move of a task between the queue and a worker, recorded for operators. Starting a task inline
 * is not recorded, so most tasks have no row.
 */
@Entity('task_handovers')
export class TaskHandoverEntity {
  @PrimaryColumn('uuid', { name: 'task_id', primaryKeyConstraintName: 'task_handovers_pkey' })
  taskId!: string;

  /** The task's epoch after the handover. */
  @PrimaryColumn('integer', { primaryKeyConstraintName: 'task_handovers_pkey' })
  epoch!: number;

  @Column('timestamptz', { default: () => 'now()' })
  at!: Date;

  @Column('text')
  kind!: (typeof HANDOVER_KINDS)[number];

  @Column('text', { nullable: true })
  node!: string | null;

  /** The job that claimed the task, as `<queue name>/<job id>`. */
  @Column('text', { nullable: true })
  job!: string | null;

  /** Why the task was requeued. It is stored as a JSON string. */
  @Column('simple-json', { nullable: true })
  reason!: string | null;
}
