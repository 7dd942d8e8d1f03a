import { Column, Entity, PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';

const primaryKeyConstraintName = 'task_counts_pkey';

/**
 * The sum of `change` over a scope's rows is its number of listed tasks, which would be slow to
 * count. Triggers on `tasks` only insert rows, so that writes do not contend for a lock.
 * `TaskListRepository.mergeCounts` compacts them.
 */
@Entity('task_counts')
export class TaskCountEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName })
  agent!: string;

  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName })
  owner!: string;

  @PrimaryGeneratedColumn('identity', { type: 'bigint', primaryKeyConstraintName })
  id!: string;

  @Column('integer')
  change!: number;
}
