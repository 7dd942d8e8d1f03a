import { Column } from 'typeorm';

/** The columns that `task_usage` and `daily_usage` share. */
export abstract class UsageColumns {
  @Column('bigint', { name: 'input_tokens' })
  inputTokens!: string;

  @Column('bigint', { name: 'output_tokens' })
  outputTokens!: string;

  /** Null for a model without prices. */
  @Column('numeric', { nullable: true })
  cost!: string | null;
}
