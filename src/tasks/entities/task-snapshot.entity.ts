import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The cached projection of a finished task with many events. */
@Entity('task_snapshots')
export class TaskSnapshotEntity {
  @PrimaryColumn('uuid', { name: 'task_id', primaryKeyConstraintName: 'task_snapshots_pkey' })
  taskId!: string;

  /** The A2A task as JSON. */
  @Column('text')
  task!: string;
}
