import { Injectable } from '@nestjs/common';
import { Semaphore } from '../common/semaphore.js';
import { Settings } from '../infrastructure/config/settings.js';

/**
 * Limits this process to `BATON_SLOTS` concurrent runs. The queue's worker waits for a slot, while an
 * inline run only tries to acquire one, so queued tasks have priority over new messages.
 */
@Injectable()
export class WorkerSlots extends Semaphore {
  constructor({ env }: Settings) {
    super(env.BATON_SLOTS);
  }
}
