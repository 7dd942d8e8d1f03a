import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A deleted agent that may still have unfinished tasks. */
@Entity('agent_deletions')
export class AgentDeletionEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'agent_deletions_pkey' })
  slug!: string;

  /** Revisions with a higher number belong to a later agent of the same slug. */
  @Column('integer', { name: 'last_revision' })
  lastRevision!: number;

  @Column('timestamptz', { name: 'deleted_at', default: () => 'now()' })
  deletedAt!: Date;
}
