import { PeriodicTask } from '../../common/periodic-task.js';
import type { Settings } from '../config/settings.js';

/** With three ticks in each `BATON_LEASE_MS`, a lease survives one failed renewal. */
export const TICKS_PER_LEASE = 3;

interface LeaseLoopOptions {
  /** Called before the operations on every tick, even while an earlier one is still running. */
  onTick?: () => void;
  /** Whether the timer keeps the process alive. Default: false. */
  keepAlive?: boolean;
}

/**
 * Runs the operations that are paced by `BATON_LEASE_MS`: renewing leases, and polling for what a
 * crashed node, a lost job or a lost notification left undone. Each operation is a `PeriodicTask`,
 * so it never overlaps itself, and neither its failure nor its duration affects the others.
 */
export class LeaseLoop {
  readonly tickMs: number;
  private readonly periodicTasks: PeriodicTask[];
  private timer?: NodeJS.Timeout;

  /** @param operations The key of each is its name in the log. */
  constructor(
    settings: Settings,
    operations: Record<string, () => Promise<void>>,
    private readonly options: LeaseLoopOptions = {},
  ) {
    this.tickMs = settings.env.BATON_LEASE_MS / TICKS_PER_LEASE;
    this.periodicTasks = Object.entries(operations).map(
      ([name, operation]) => new PeriodicTask(name, operation),
    );
  }

  /** Runs the operations at once, and then every `tickMs`. */
  start(): void {
    this.timer = setInterval(() => {
      this.options.onTick?.();
      this.runNow();
    }, this.tickMs);
    if (!this.options.keepAlive) this.timer.unref();
    this.runNow();
  }

  /** Starts each operation that is not already running. This does not count as a tick. */
  runNow(): void {
    for (const periodicTask of this.periodicTasks) periodicTask.runNow();
  }

  /** Does not wait for operations that are running. */
  stop(): void {
    clearInterval(this.timer);
  }
}
