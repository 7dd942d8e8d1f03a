/**
 * A journal key is the path from the top of an agent's code to an operation, such as
 * `/step:plan#1/ask:#0`. Keys are stored, and hashed into the message keys of child tasks. If a
 * format in this file changes, unfinished tasks repeat their steps and start their children again.
 */

export type OperationKind = 'step' | 'ask' | 'artifact' | 'call';

/** The key of each record that lists expired failures. */
export const EXPIRY_KEY = 'expiry';

/** Builds the part of a key segment before the `#`. */
export function buildLabel(kind: OperationKind, name: string): string {
  // An agent that is written in JavaScript may pass a name of any type.
  return `${kind}:${String(name).replaceAll('%', '%25').replaceAll('/', '%2F')}`;
}

/** @param index The number of earlier operations with this label in the scope. */
export function buildKey(scopeKey: string, label: string, index: number): string {
  return `${scopeKey}/${label}#${index}`;
}

/** Builds the key of a value of `turn.remember`. It belongs to no scope. */
export function buildMemoKey(name: string): string {
  return `memo:${name}`;
}

/** Builds the key that holds the id of an artifact whose stream a question interrupted. */
export function buildArtifactIdKey(artifactKey: string): string {
  return `${artifactKey}/id`;
}

/** Builds the key that holds the error of a call whose child task could not be created. */
export function buildStartErrorKey(callKey: string): string {
  return `${callKey}/refusal`;
}

/**
 * Builds the key of the record that says how a step or a call ended. That of a call has no result,
 * because the child task holds it.
 */
export function buildOutcomeKey(operationKey: string): string {
  return getOperationKind(operationKey) === 'call' ? `${operationKey}/end` : operationKey;
}

/** Builds the key of a record that only marks when an operation failed, among parallel ones. */
export function buildFailurePositionKey(outcomeKey: string): string {
  return `${outcomeKey}/failed`;
}

export function isCallOutcomeKey(key: string): boolean {
  return key.endsWith('/end');
}

/** @param childSeq The `seq` of the child task when it asked. */
export function buildChildQuestionKey(callKey: string, childSeq: number): string {
  return `${callKey}/ask:#${childSeq}`;
}

/** Builds the suffix that makes an operation's name specific to a turn, counted from 0. */
export function buildTurnSuffix(turnIndex: number): string {
  return turnIndex > 0 ? ` in turn ${turnIndex}` : '';
}

/** Removes the trailing index. All operations with one label in one scope have the same result. */
export function removeKeyIndex(key: string): string {
  return key.slice(0, key.lastIndexOf('#'));
}

export function isDescendantKey(key: string, ancestorKey: string): boolean {
  return key.startsWith(`${ancestorKey}/`);
}

/** Returns the kind of the operation at `key`, or `undefined` for a memo or an auxiliary record. */
export function getOperationKind(key: string): OperationKind | undefined {
  return /^(?:\/[^/]*)*\/(step|ask|artifact|call):[^/]*$/.exec(key)?.[1] as
    OperationKind | undefined;
}

export function isMemoKey(key: string): boolean {
  return key.startsWith(buildMemoKey(''));
}

/** Whether the operation, or one that encloses it, has a suffix from `buildTurnSuffix`. */
export function hasTurnSuffix(key: string): boolean {
  return / in turn \d+#\d+(\/|$)/.test(key);
}

/** Returns the key of the scope that directly contains the operation; empty for the top level. */
export function getScopeKey(key: string): string {
  return key.slice(0, key.lastIndexOf('/'));
}

/** Returns the key of the scope that contains the operation with this outcome key. */
export function getOutcomeScopeKey(outcomeKey: string): string {
  return getScopeKey(isCallOutcomeKey(outcomeKey) ? getScopeKey(outcomeKey) : outcomeKey);
}

/** Yields `key`, then the keys of its enclosing scopes from the inside out, except the root's. */
export function* iterateKeyAndAncestors(key = ''): Generator<string> {
  for (; key; key = getScopeKey(key)) yield key;
}
