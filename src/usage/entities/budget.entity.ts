import { Column, Entity, PrimaryColumn } from 'typeorm';

export const BUDGET_PERIODS = ['day', 'month'] as const;

/** The limits on an owner's model usage per period. A null limit is not enforced. */
@Entity('budgets')
export class BudgetEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'budgets_pkey' })
  owner!: string;

  @Column('text')
  period!: (typeof BUDGET_PERIODS)[number];

  @Column('double precision', { nullable: true })
  tokens!: number | null;

  @Column('double precision', { nullable: true })
  cost!: number | null;
}
