import { Column, Entity, Index, PrimaryGeneratedColumn } from 'typeorm';

/** One change by an admin or an operator. Baton never updates or deletes a row. */
@Entity('audit_log')
export class AuditEntity {
  @PrimaryGeneratedColumn('identity', {
    type: 'bigint',
    primaryKeyConstraintName: 'audit_log_pkey',
  })
  id!: string;

  @Column('timestamptz', { name: 'at', default: () => 'now()' })
  createdAt!: Date;

  @Column('text', { name: 'actor_id' })
  actorId!: string;

  @Column('text', { name: 'actor_name' })
  actorName!: string;

  @Column('text', { nullable: true })
  address!: string | null;

  @Column('text')
  action!: string;

  /** The slug, name or id of the changed resource. */
  @Index('audit_log_by_target')
  @Column('text')
  target!: string;

  /** A JSON object. It never contains a secret. */
  @Column('text')
  details!: string;
}
