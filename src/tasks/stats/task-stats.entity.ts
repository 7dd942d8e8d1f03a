import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

const primaryKeyConstraintName = 'activity_pkey';

/**
 * The tasks that finished in one process: those of one agent in an hour or, if `agent` is empty,
 * those of all agents in a minute. Rows are written as JSON, so properties match the column names.
 */
@Entity('activity')
@Index('activity_failing', ['at'], { where: "failed > 0 AND agent <> ''" })
export class TaskStatsEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName })
  agent!: string;

  /** The start of the hour or minute. */
  @PrimaryColumn('timestamptz', { primaryKeyConstraintName })
  at!: Date;

  /** The random id of the process that owns the row. */
  @PrimaryColumn('uuid', { primaryKeyConstraintName })
  process!: string;

  @Column('integer')
  completed!: number;

  @Column('integer')
  failed!: number;

  /** The number of canceled and rejected tasks. */
  @Column('integer')
  other!: number;

  /** The highest number of queued tasks that the process observed. */
  @Column('integer')
  queued!: number;

  /** A histogram in the format of `duration-histogram.ts`. */
  @Column('integer', { array: true })
  durations!: number[];
}
