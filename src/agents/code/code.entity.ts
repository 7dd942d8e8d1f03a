import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ModuleCode, SourceFile } from '../../agent-kinds/module/module-code.js';

/** One version of a module's code, shared by all revisions that have it. */
@Entity('agent_code')
export class CodeEntity implements ModuleCode {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'agent_code_pkey' })
  digest!: string;

  @Column('simple-json')
  files!: SourceFile[];

  @Column('boolean', { name: 'is_example' })
  isExample!: boolean;
}
