import { Entity, Index, PrimaryColumn } from 'typeorm';
import { UsageColumns } from './usage-columns.js';

// TypeORM mutates a column's options, so each column needs its own copy.
const primaryKeyOptions = { primaryKeyConstraintName: 'daily_usage_pkey' };

/** The totals for one day in UTC. They are kept after their tasks are deleted. */
@Entity('daily_usage')
export class DailyUsageEntity extends UsageColumns {
  @PrimaryColumn('text', { collation: 'C', ...primaryKeyOptions })
  owner!: string;

  @Index('daily_usage_by_day')
  @PrimaryColumn('date', { ...primaryKeyOptions })
  day!: string;

  @PrimaryColumn('text', { collation: 'C', ...primaryKeyOptions })
  agent!: string;

  @PrimaryColumn('text', { collation: 'C', ...primaryKeyOptions })
  model!: string;
}
