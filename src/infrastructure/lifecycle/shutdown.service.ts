import { Injectable, type OnModuleDestroy } from '@nestjs/common';

/** How long a shutdown waits for the last responses to be written before it closes connections. */
export const RESPONSE_FLUSH_TIMEOUT_MS = 500;

type DrainHook = () => Promise<void> | void;

/** Runs the first stage of a shutdown, in which services concurrently drain their active work. */
@Injectable()
export class ShutdownService implements OnModuleDestroy {
  isShuttingDown = false;
  private readonly drainHooks: DrainHook[] = [];

  /** @param hook Must always resolve within about `BATON_DRAIN_MS`. */
  onDrain(hook: DrainHook): void {
    this.drainHooks.push(hook);
  }

  async onModuleDestroy(): Promise<void> {
    if (this.isShuttingDown) return;
    this.isShuttingDown = true;
    await Promise.all(this.drainHooks.map((hook) => Promise.try(hook)));
  }
}
