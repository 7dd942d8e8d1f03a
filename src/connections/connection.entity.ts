import { Column, Entity, PrimaryColumn } from 'typeorm';
import { jsonTransformer } from '../infrastructure/database/json-transformer.js';
import type { ConnectionKind } from './connection-kinds.js';

const primaryKeyOptions = { collation: 'C', primaryKeyConstraintName: 'connections_pkey' };

/** A model or an MCP server. */
@Entity('connections')
export class ConnectionEntity {
  @PrimaryColumn('text', primaryKeyOptions)
  kind!: ConnectionKind;

  @PrimaryColumn('text', primaryKeyOptions)
  slug!: string;

  /** The fields that are not secret. */
  @Column('text', { transformer: jsonTransformer })
  settings!: object;

  /** The secret fields, encrypted. */
  @Column('text')
  secrets!: string;

  @Column('timestamptz', { name: 'updated_at' })
  updatedAt!: Date;
}
