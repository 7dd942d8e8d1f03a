import { Column, Entity, ForeignKey, PrimaryColumn } from 'typeorm';
import { AgentEntity } from '../agent.entity.js';

export const HEALTH_STATES = ['healthy', 'unhealthy'] as const;

/** The mutable state of a remote agent, which is not part of its revisions. */
@Entity('remotes')
export class RemoteEntity {
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'remotes_pkey' })
  @ForeignKey(() => AgentEntity, { name: 'remotes_slug_fkey', onDelete: 'CASCADE' })
  slug!: string;

  /** The origins of the card and the endpoint. The credentials are sent to no other origin. */
  @Column('text')
  origins!: string;

  /** Encrypted `OutboundCredentials`. */
  @Column('text', { nullable: true })
  credentials!: string | null;

  @Column('text')
  health!: (typeof HEALTH_STATES)[number];

  @Column('text', { name: 'last_error', nullable: true })
  lastError!: string | null;

  /** The ETag of the last valid card. */
  @Column('text', { nullable: true })
  etag!: string | null;

  @Column('timestamptz', { name: 'checked_at' })
  checkedAt!: Date;
}
