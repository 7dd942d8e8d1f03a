import { type BeforeApplicationShutdown, Injectable, type OnModuleInit } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Batcher } from '../common/batcher.js';
import { UnavailableError } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { Settings } from '../infrastructure/config/settings.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { PgChannel } from '../infrastructure/database/pg-channel.js';
import { PgListenerService } from '../infrastructure/database/pg-listener.service.js';
import { LeaseLoop } from '../infrastructure/lifecycle/lease-loop.js';
import { type LogCursor, readSegments, type SegmentPage } from './sql/read-segments.sql.js';
import type { StoredTask } from './stored-task.js';
import type { TaskEvent } from './task-event.js';
import { TaskSubscription } from './task-subscription.js';

const READ_HEADS = {
  name: 'read-heads',
  text: 'SELECT id, seq FROM tasks WHERE id = ANY ($1::uuid[])',
};

/** Delivers committed events to this process's subscriptions, whichever process wrote them. */
@Injectable()
export class TaskEventBus implements OnModuleInit, BeforeApplicationShutdown {
  /** Prefixes this process's notifications, whose events it has already published locally. */
  readonly processId = randomUUID();
  private readonly subscriptionsByTask = new Map<string, Set<TaskSubscription>>();
  private readonly readBatcher: Batcher<LogCursor, SegmentPage>;
  private readonly pollLoop: LeaseLoop;
  private isClosed = false;

  constructor(
    private readonly database: DatabaseService,
    settings: Settings,
    pgListener: PgListenerService,
  ) {
    this.readBatcher = new Batcher((cursors) => readSegments(database, cursors), { maxItems: 200 });
    this.pollLoop = new LeaseLoop(settings, { 'Polling subscribed tasks': () => this.pollTasks() });
    pgListener.listen(PgChannel.events, {
      onNotification: (payload) => {
        if (payload.startsWith(this.processId)) return;
        for (const taskId of payload.split(' ')) this.markStale(taskId);
      },
      onReconnect: () => this.pollLoop.runNow(),
    });
  }

  onModuleInit(): void {
    this.pollLoop.start();
  }

  /** The runs have drained by now, so the remaining streams must be resumed on another node. */
  beforeApplicationShutdown(): void {
    this.isClosed = true;
    this.pollLoop.stop();
    for (const subscriptions of this.subscriptionsByTask.values()) {
      for (const subscription of subscriptions) subscription.close();
    }
  }

  /**
   * Subscribes to the task's events after `seq`. The caller must close the subscription.
   *
   * @param isCurrent No later event can exist yet, so the first read of the database is skipped.
   */
  subscribe({ id, seq }: Pick<StoredTask, 'id' | 'seq'>, isCurrent = false): TaskSubscription {
    const subscriptions = this.subscriptionsByTask.get(id) ?? new Set();
    const subscription: TaskSubscription = new TaskSubscription(
      seq,
      !isCurrent,
      (afterSeq) => this.readPage({ taskId: id, afterSeq }),
      () => {
        subscriptions.delete(subscription);
        if (subscriptions.size === 0) this.subscriptionsByTask.delete(id);
      },
    );
    this.subscriptionsByTask.set(id, subscriptions.add(subscription));
    if (this.isClosed) subscription.close();
    return subscription;
  }

  /**
   * Reads the events after `afterSeq`: all up to `throughSeq`, and the rest of that page.
   *
   * @throws Error if the log ends before `throughSeq`.
   */
  async readLog(taskId: string, afterSeq: number, throughSeq: number): Promise<TaskEvent[]> {
    const events: TaskEvent[] = [];
    let seq = afterSeq;
    while (seq < throughSeq) {
      const { segments } = await this.readBatcher.add({ taskId, afterSeq: seq });
      if (segments.length === 0) throw new Error(`Task ${taskId} has no event ${seq + 1}`);
      for (const segment of segments) {
        const newEventCount = segment.seq - seq;
        for (const event of segment.events.slice(-newEventCount)) events.push(event);
        seq = segment.seq;
      }
    }
    return events;
  }

  /**
   * Delivers events that this process has committed.
   *
   * @param seq The sequence number of the last event.
   * @param json The committed text. Parsing it gives subscribers exactly what a later read would.
   */
  publish(taskId: string, seq: number, json: string): void {
    const subscriptions = this.subscriptionsByTask.get(taskId);
    if (!subscriptions) return;
    const segment = { seq, events: parseJson(json) as TaskEvent[], bytes: json.length };
    for (const subscription of subscriptions) subscription.push(segment);
  }

  /** Makes the task's subscriptions check the database for new events. */
  markStale(taskId: string): void {
    for (const subscription of this.subscriptionsByTask.get(taskId) ?? []) subscription.markStale();
  }

  /** Returns an empty page during an outage, so that a stream stays open until the next poll. */
  private async readPage(cursor: LogCursor): Promise<SegmentPage> {
    try {
      return await this.readBatcher.add(cursor);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      return { segments: [], headSeq: 0 };
    }
  }

  /** Detects events whose notification was lost. */
  private async pollTasks(): Promise<void> {
    if (this.subscriptionsByTask.size === 0) return;
    const taskIds = [...this.subscriptionsByTask.keys()];
    const rows = await this.database.read<{ id: string; seq: number }>(READ_HEADS, [taskIds]);
    for (const { id, seq } of rows) {
      for (const subscription of this.subscriptionsByTask.get(id) ?? []) {
        if (subscription.seq < seq) subscription.markStale();
      }
    }
  }
}
