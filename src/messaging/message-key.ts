import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Message } from '../protocol/types.js';
import { ANONYMOUS_OWNER, type TaskScope } from '../tasks/stored-task.js';

/**
 * Returns the idempotency key of a caller's message: a resent message has the same sender, id and
 * content. Anonymous senders cannot be distinguished, so their messages have no key.
 */
export function getMessageKey({ agent, owner }: TaskScope, message: Message): string | undefined {
  return owner === ANONYMOUS_OWNER ? undefined : hashMessageKey([agent, owner, message]);
}

/** Keys are stored, so the digest of given values must never change. */
export function hashMessageKey(values: unknown[]): string {
  return hash('sha256', stringify(values)).slice(0, 32);
}

/** Returns the key of the message that starts a child task. */
export function getChildMessageKey(parentId: string, callKey: string): string {
  return hashMessageKey([parentId, callKey]);
}
