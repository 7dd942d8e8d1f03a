import { Column, Entity, PrimaryColumn } from 'typeorm';
import { UsageColumns } from './usage-columns.js';

/** The usage of one request to a model. It is deleted with its task. */
@Entity('task_usage')
export class TaskUsageEntity extends UsageColumns {
  @PrimaryColumn('uuid', { name: 'task_id', primaryKeyConstraintName: 'task_usage_pkey' })
  taskId!: string;

  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'task_usage_pkey' })
  id!: string;

  /**
   * Set while the usage is a reservation: an estimate from before the request. It is the day of
   * `daily_usage` that includes the estimate. After a crash, it stays set.
   */
  @Column('date', { name: 'reserved_on', nullable: true })
  reservedOn!: string | null;
}
