import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** The events of one task that were committed together. Rows are immutable. */
@Entity('task_events')
@Index('task_events_by_message', ['messageKey'], { unique: true, where: 'message_key IS NOT NULL' })
export class TaskEventsEntity {
  @PrimaryColumn('uuid', { name: 'task_id', primaryKeyConstraintName: 'task_events_pkey' })
  taskId!: string;

  /** The sequence number of the row's last event. */
  @PrimaryColumn('integer', { primaryKeyConstraintName: 'task_events_pkey' })
  seq!: number;

  @Column('integer')
  epoch!: number;

  /** The row holds more than artifact content; see `isSummaryEvent`. */
  @Column('boolean', { name: 'outline' })
  hasSummaryEvent!: boolean;

  /** A digest of the caller's message in this row, which identifies a resent message. */
  @Column('uuid', { name: 'message_key', nullable: true })
  messageKey!: string | null;

  /** A JSON array. The type is `text` because `jsonb` rejects NUL and lone surrogates. */
  @Column('text')
  events!: string;
}
