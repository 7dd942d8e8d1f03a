import { Column, Entity, PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';

/** One attempt to deliver one event. */
@Entity('webhook_deliveries')
export class WebhookDeliveryEntity {
  @PrimaryColumn('uuid', {
    name: 'webhook_id',
    primaryKeyConstraintName: 'webhook_deliveries_pkey',
  })
  webhookId!: string;

  /** Increases with each attempt, and so orders them. */
  @PrimaryGeneratedColumn('identity', {
    type: 'bigint',
    primaryKeyConstraintName: 'webhook_deliveries_pkey',
  })
  number!: string;

  @Column('timestamptz', { name: 'at', default: () => 'now()' })
  attemptedAt!: Date;

  /** The sequence number of the event. */
  @Column('integer')
  seq!: number;

  /** The receiver's HTTP status, if it responded. */
  @Column('integer', { nullable: true })
  status!: number | null;

  /** `null` if the event was delivered. */
  @Column('text', { nullable: true })
  error!: string | null;
}
