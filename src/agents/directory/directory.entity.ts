import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';
import { AgentEntity } from '../agent.entity.js';

/** The search index entry of an agent. It is rewritten with each revision. */
@Entity('directory')
@Index('directory_by_facet', { synchronize: false })
@Index('directory_by_word', { synchronize: false })
export class DirectoryEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'directory_pkey' })
  @ForeignKey(() => AgentEntity, { name: 'directory_slug_fkey', onDelete: 'CASCADE' })
  slug!: string;

  /** The filter values, such as `tag:travel`, `mode:image/png` or `scheme:apiKey`. */
  @Column('text', { array: true })
  facets!: string[];

  @Column('tsvector')
  words!: string;
}
