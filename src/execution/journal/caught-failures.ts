import { buildOutcomeKey, getScopeKey, iterateKeyAndAncestors } from './journal-keys.js';

/**
 * Decides which of a run's failed steps and calls run again in the next attempt or retry. One that
 * the agent has gone on from must not: what followed may be its fallback, and both would take effect.
 */
export class CaughtFailures {
  private readonly errorsByKey = new Map<string, unknown>();
  /** The starts and the failures of operations, since the first failure. */
  private readonly timeline: { key: string; isFailure: boolean }[] = [];

  recordStart(key: string): void {
    if (this.timeline.length > 0) this.timeline.push({ key, isFailure: false });
  }

  recordFailure(key: string, error: unknown): void {
    this.errorsByKey.set(key, error);
    this.timeline.push({ key, isFailure: true });
  }

  /**
   * Lists the failures that `runError` reports, and those that only other failures followed in
   * their scope.
   *
   * @param runError What the agent threw, if anything.
   */
  listExpiredKeys(runError: unknown): string[] {
    const reportedErrors = collectErrors(runError);
    const effectiveKeys = new Set(
      this.timeline
        .filter(({ key }) => !this.errorsByKey.has(key))
        .flatMap(({ key }) => [...iterateKeyAndAncestors(key)]),
    );
    const advancedScopes = new Set<string>();
    const expiredKeys: string[] = [];
    for (const { key, isFailure } of this.timeline.toReversed()) {
      const scopeKey = getScopeKey(key);
      if (!isFailure) {
        if (effectiveKeys.has(key)) advancedScopes.add(scopeKey);
      } else if (!advancedScopes.has(scopeKey) || reportedErrors.has(this.errorsByKey.get(key))) {
        expiredKeys.push(buildOutcomeKey(key));
      }
    }
    return expiredKeys;
  }
}

/** Returns `error`, its causes and the errors that it aggregates. */
function collectErrors(error: unknown): Set<unknown> {
  const errors = new Set<unknown>(error === undefined ? [] : [error]);
  // The iteration also visits the errors that the loop adds.
  for (const item of errors) {
    const { cause, errors: members } = (item ?? {}) as Partial<AggregateError>;
    if (cause !== undefined) errors.add(cause);
    if (Array.isArray(members)) for (const member of members) errors.add(member);
  }
  return errors;
}
