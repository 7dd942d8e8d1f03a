import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The step records of one run that were committed together. */
@Entity('task_steps')
export class TaskStepsEntity {
  @PrimaryColumn('uuid', { name: 'task_id', primaryKeyConstraintName: 'task_steps_pkey' })
  taskId!: string;

  /** The task's `bytes` after this commit. It only grows, so it orders the task's rows. */
  @PrimaryColumn('integer', { primaryKeyConstraintName: 'task_steps_pkey' })
  position!: number;

  /** A JSON array of `StepRecord`. */
  @Column('text')
  steps!: string;
}
