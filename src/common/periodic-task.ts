import { getErrorMessage } from './error-utils.js';
import { UnavailableError } from './errors.js';
import { logger } from './logger.js';

/** Runs a callback at an interval. Runs never overlap, and a failed run is only logged. */
export class PeriodicTask {
  private timer?: NodeJS.Timeout;
  private activeRun?: Promise<void>;
  private isOutageLogged = false;

  /** @param name The subject of this task's log messages, such as `Renewing leases`. */
  constructor(
    private readonly name: string,
    private readonly callback: () => Promise<void>,
  ) {}

  /** The first run starts after `intervalMs`. The timer does not keep the process alive. */
  start(intervalMs: number): void {
    this.timer = setInterval(() => this.runNow(), intervalMs).unref();
  }

  /** Starts a run, unless one is active. */
  runNow(): void {
    this.activeRun ??= this.callback()
      .then(
        () => {
          this.isOutageLogged = false;
        },
        (error: unknown) => this.logFailure(error),
      )
      .finally(() => {
        this.activeRun = undefined;
      });
  }

  /** Stops the timer. It does not wait for an active run. */
  stop(): void {
    clearInterval(this.timer);
  }

  /** An `UnavailableError` is logged only once until a run succeeds. */
  private logFailure(error: unknown): void {
    if (!(error instanceof UnavailableError)) {
      logger.error({ err: error }, `${this.name} failed`);
    } else if (!this.isOutageLogged) {
      this.isOutageLogged = true;
      logger.warn(
        { reason: getErrorMessage(error) },
        `${this.name} is deferred because a dependency is unavailable`,
      );
    }
  }
}
