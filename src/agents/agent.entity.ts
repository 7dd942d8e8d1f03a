import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn } from 'typeorm';
import type { AgentDefinition } from './agent-definition.js';
import { RevisionEntity } from './revision.entity.js';
import type { RegisteredAgent } from './revision.js';

@Entity('agents')
export class AgentEntity implements RegisteredAgent {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'agents_pkey' })
  slug!: string;

  @ManyToOne(() => RevisionEntity, { nullable: false })
  @JoinColumn({ name: 'revision_id', foreignKeyConstraintName: 'agents_revision_id_fkey' })
  revision!: RevisionEntity;

  @Column('boolean')
  enabled!: boolean;

  @Column('text')
  kind!: AgentDefinition['kind'];

  /** A copy of the current definition's limit, for the SQL statements that claim tasks. */
  @Column('integer', { nullable: true })
  concurrency!: number | null;

  /** The dependencies of the current definition, such as `model:small`. */
  @Column('text', { name: 'uses', array: true, default: '{}' })
  dependencyLabels!: string[];

  @Column('timestamptz', { name: 'created_at', default: () => 'now()' })
  createdAt!: Date;
}
