import { Injectable } from '@nestjs/common';
import type { RequestContext } from '../auth/request-context.js';
import { UnavailableError } from '../common/errors.js';
import { withTimeout } from '../common/timeout.js';
import { Settings } from '../infrastructure/config/settings.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';

/** Bounds the sends that wait for their commit, and delays a shutdown until senders have a response. */
@Injectable()
export class PendingSendsService {
  private uncommittedCount = 0;
  private openRequestCount = 0;
  private onIdle?: () => void;

  constructor(
    shutdown: ShutdownService,
    private readonly settings: Settings,
  ) {
    shutdown.onDrain(async () => {
      if (this.openRequestCount === 0) return;
      const idle = new Promise<void>((resolve) => (this.onIdle = resolve));
      await withTimeout(idle, settings.env.BATON_DRAIN_MS, () => {});
    });
  }

  /** @throws UnavailableError if `BATON_MAX_PENDING_SENDS` other sends are uncommitted. */
  async trackSend<T>(context: RequestContext, commit: () => Promise<T>): Promise<T> {
    if (this.uncommittedCount >= this.settings.env.BATON_MAX_PENDING_SENDS) {
      throw new UnavailableError(
        'node-overloaded',
        'Too many messages are waiting for the database (BATON_MAX_PENDING_SENDS).',
      );
    }
    this.openRequestCount++;
    context.onClose(() => --this.openRequestCount === 0 && this.onIdle?.());
    this.uncommittedCount++;
    try {
      return await commit();
    } finally {
      this.uncommittedCount--;
    }
  }
}
