import { Injectable } from '@nestjs/common';
import { withTimeout } from '../../common/timeout.js';
import { DatabaseService } from '../database/database.service.js';
import { ShutdownService } from './shutdown.service.js';

const CHECK_TIMEOUT_MS = 2000;

type Health = 'up' | 'down';

/** A node is ready if all of its dependencies respond and it is not shutting down. */
@Injectable()
export class ReadinessService {
  private readonly checks = new Map<string, () => Promise<unknown>>();

  constructor(
    database: DatabaseService,
    private readonly shutdown: ShutdownService,
  ) {
    this.registerCheck('database', () => database.ping());
  }

  /** The dependency `name` is down if `check` rejects or exceeds `CHECK_TIMEOUT_MS`. */
  registerCheck(name: string, check: () => Promise<unknown>): void {
    this.checks.set(name, check);
  }

  async getReport(): Promise<{ status: Health | 'stopping'; checks: Record<string, Health> }> {
    const results = await Promise.all(
      [...this.checks].map(async ([name, check]) => [name, await runCheck(check)] as const),
    );
    const health = results.every(([, result]) => result === 'up') ? 'up' : 'down';
    return {
      status: this.shutdown.isShuttingDown ? 'stopping' : health,
      checks: Object.fromEntries(results),
    };
  }
}

function runCheck(check: () => Promise<unknown>): Promise<Health> {
  const health = check().then(
    (): Health => 'up',
    (): Health => 'down',
  );
  return withTimeout(health, CHECK_TIMEOUT_MS, (): Health => 'down');
}
