import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A running `baton serve` process. It deletes its row when it shuts down. */
@Entity('nodes')
export class NodeEntity {
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'nodes_pkey' })
  id!: string;

  @Column('text')
  name!: string;

  @Column('text')
  role!: string;

  @Column('text')
  version!: string;

  @Column('integer')
  slots!: number;

  /** The number of runs on the node at its last heartbeat. */
  @Column('integer')
  running!: number;

  @Column('timestamptz', { name: 'started_at', default: () => 'now()' })
  startedAt!: Date;

  /** The time of the last heartbeat. */
  @Column('timestamptz', { name: 'seen_at', default: () => 'now()' })
  seenAt!: Date;
}
