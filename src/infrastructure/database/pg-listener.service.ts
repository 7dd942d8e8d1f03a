import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pg from 'pg';
import { getErrorMessage } from '../../common/error-utils.js';
import { logger } from '../../common/logger.js';
import { PeriodicTask } from '../../common/periodic-task.js';
import { Settings } from '../config/settings.js';
import { buildConnectionOptions } from './connection.js';
import { PgChannel } from './pg-channel.js';

type ChannelName = (typeof PgChannel)[keyof typeof PgChannel];

interface ChannelListener {
  onNotification(payload: string): void;
  /** Called for each new connection, including the first. Notifications may have been missed. */
  onReconnect(): void;
}

const RECONNECT_INTERVAL_MS = 500;
const LISTEN_SQL = Object.values(PgChannel)
  .map((channel) => `LISTEN ${channel};`)
  .join('');

/**
 * Owns the process's only LISTEN connection. Notifications only reduce latency: each listener also
 * polls or relies on an expiry.
 */
@Injectable()
export class PgListenerService implements OnModuleInit, OnApplicationShutdown {
  private readonly listeners: (ChannelListener & { channel: ChannelName })[] = [];
  private readonly reconnectTask = new PeriodicTask('Connecting for LISTEN', () =>
    this.ensureConnected(),
  );
  private client?: pg.Client;

  constructor(private readonly settings: Settings) {}

  listen(channel: ChannelName, listener: ChannelListener): void {
    this.listeners.push({ ...listener, channel });
  }

  async onModuleInit(): Promise<void> {
    await this.ensureConnected();
    this.reconnectTask.start(RECONNECT_INTERVAL_MS);
  }

  async onApplicationShutdown(): Promise<void> {
    this.reconnectTask.stop();
    await this.client?.end();
  }

  private async ensureConnected(): Promise<void> {
    if (this.client) return;
    const client = new pg.Client(buildConnectionOptions(this.settings.databaseUrl));
    client.on('error', (error) => this.discardClient(client, error));
    client.on('notification', ({ channel, payload = '' }) => {
      for (const listener of this.listeners) {
        if (listener.channel === channel) listener.onNotification(payload);
      }
    });
    try {
      await client.connect();
      await client.query(LISTEN_SQL);
    } catch (error) {
      return this.discardClient(client, error);
    }
    this.client = client;
    for (const listener of this.listeners) listener.onReconnect();
  }

  private discardClient(client: pg.Client, error: unknown): void {
    if (this.client === client) {
      this.client = undefined;
      logger.warn({ reason: getErrorMessage(error) }, 'Lost the LISTEN connection; reconnecting');
    }
    void client.end();
  }
}
