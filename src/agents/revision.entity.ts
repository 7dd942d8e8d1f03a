import { Column, Entity, ForeignKey, PrimaryColumn, Unique } from 'typeorm';
import type { ImportedCard } from '../agent-kinds/remote/card-import/card-importer.js';
import { parseJson } from '../common/json.js';
import { jsonTransformer } from '../infrastructure/database/json-transformer.js';
import type { AgentDefinition } from './agent-definition.js';
import { CodeEntity } from './code/code.entity.js';
import type { Revision } from './revision.js';
import { applyDefinitionDefaults } from './stored-definition.js';

/** Revisions outlive their agent, because its tasks do. */
@Entity('agent_revisions')
@Unique('agent_revisions_slug_number_key', ['slug', 'number'])
export class RevisionEntity implements Revision {
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'agent_revisions_pkey' })
  id!: string;

  @Column({ type: 'text', collation: 'C' })
  slug!: string;

  @Column('integer')
  number!: number;

  /** Not validated on read, because today's rules may be stricter than those that it passed. */
  @Column('text', {
    transformer: {
      to: (definition: AgentDefinition) => JSON.stringify(definition),
      from: (json: string) => applyDefinitionDefaults(parseJson(json)),
    },
  })
  definition!: AgentDefinition;

  @Column('text', { nullable: true, transformer: jsonTransformer })
  imported?: ImportedCard | null;

  @Column({ type: 'text', name: 'code_digest', collation: 'C', nullable: true })
  @ForeignKey(() => CodeEntity, { name: 'agent_revisions_code_digest_fkey' })
  codeDigest?: string | null;

  @Column('timestamptz', { name: 'created_at', default: () => 'now()' })
  createdAt!: Date;
}
