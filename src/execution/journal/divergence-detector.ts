import { getOutcomeScopeKey } from './journal-keys.js';
import type { RecordIndex } from './record-index.js';

interface Recovery {
  key: string;
  expiryPosition: number;
  /** The latest result that was replayed since the recovery, by the expiry that follows it. */
  latestResults: Map<number | undefined, { key: string; position: number }>;
}

/**
 * When a step that once failed succeeds, the agent takes a new path. If an earlier run went on from
 * the failure, as a loop does with its next item, an operation on the new path may have the key of
 * one that belongs to that item. The earlier run's results are then replayed out of order.
 */
export class DivergenceDetector {
  private readonly recoveriesByScope = new Map<string, Recovery>();

  constructor(private readonly records: RecordIndex) {}

  /** @returns The reason to fail the task, if an earlier result may have been that of other work. */
  checkResult(key: string): string | undefined {
    const scopeKey = getOutcomeScopeKey(key);
    const recovery = this.recoveriesByScope.get(scopeKey);
    const expiryPosition = this.records.getExpiryPosition(key);
    if (expiryPosition !== undefined) {
      const latestResults = recovery?.latestResults ?? (new Map() as Recovery['latestResults']);
      this.recoveriesByScope.set(scopeKey, { key, expiryPosition, latestResults });
    }
    const position = this.records.getPosition(key) ?? Infinity;
    if (!recovery || position > recovery.expiryPosition) return undefined;
    const nextExpiry = this.records.findNextExpiry(position);
    const latest = recovery.latestResults.get(nextExpiry);
    recovery.latestResults.set(nextExpiry, { key, position });
    if (!latest || latest.position < position) return undefined;
    return `${recovery.key} has succeeded after failing in an earlier run, and the agent then reached ${latest.key} before ${key}, so its recorded result may be that of other work. Give each item's steps their own names, or enclose them in one step.`;
  }
}
