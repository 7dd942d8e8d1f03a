import { setTimeout as sleep } from 'node:timers/promises';
import { getBackoffMs } from '../../common/backoff.js';
import type {
  RemoteAgentClient,
  RemoteEventStream,
  RemoteRequestOptions,
} from './remote-agent-client.js';
import { RemoteAgentError } from './remote-agent-error.js';
import type { RemoteTaskSynchronizer } from './remote-task-synchronizer.js';

const POLL_BACKOFF = { initialMs: 20, maxMs: 5000, factor: 1.5 };
/**
 * How long a remote task in `auth-required` is tracked, because it may resume without a message.
 * After that, Baton's task is suspended.
 */
const AUTH_WAIT_MS = 300_000;

/**
 * Applies a stream's events until the turn or the stream ends. A stream error is ignored, because
 * the next snapshot shows the state of the task.
 */
export async function forwardStream(
  events: RemoteEventStream,
  synchronizer: RemoteTaskSynchronizer,
): Promise<void> {
  try {
    while (!synchronizer.finalStatus) {
      const result = await events.next().catch(() => undefined);
      if (!result?.value) break;
      await synchronizer.applyEvent(result.value);
    }
  } finally {
    await events.return();
  }
}

/**
 * Tracks a remote task until its turn ends, with a subscription if possible and otherwise by
 * polling. It always ends with a snapshot, because a new subscription may miss or repeat an event.
 */
export async function trackRemoteTask(
  client: RemoteAgentClient,
  taskId: string,
  synchronizer: RemoteTaskSynchronizer,
  options: RemoteRequestOptions,
): Promise<void> {
  const startedAt = Date.now();
  let delayMs = POLL_BACKOFF.initialMs;
  for (;;) {
    const { updateCount: previousUpdateCount, finalStatus: streamedFinalStatus } = synchronizer;
    const task = await client.getTask(taskId, options);
    if (task.id !== taskId)
      throw new RemoteAgentError('permanent', `its GetTask response is not the task "${taskId}"`);
    // An agent may repeat the same question, with no message ID or timestamp to distinguish it.
    if (Date.now() > startedAt + client.config.requestTimeoutMs)
      synchronizer.answeredFingerprint = undefined;
    await synchronizer.applySnapshot(task);
    const authDeadline = (synchronizer.awaitingAuthSince ?? Infinity) + AUTH_WAIT_MS;
    if (synchronizer.finalStatus || Date.now() > authDeadline) return;

    // If a stream has delivered the final status, the remote agent's task store is only lagging.
    if (client.imported.streaming && !streamedFinalStatus)
      await forwardStream(client.subscribeToTask(taskId, options), synchronizer);
    delayMs = getNextPollDelayMs(delayMs, synchronizer.updateCount > previousUpdateCount);
    if (!synchronizer.finalStatus) await sleep(delayMs, undefined, { signal: options.signal });
  }
}

/** Halves the delay after a poll that found updates, and otherwise backs off by one step. */
function getNextPollDelayMs(delayMs: number, hasUpdates: boolean): number {
  if (hasUpdates) return Math.max(POLL_BACKOFF.initialMs, delayMs / 2);
  return getBackoffMs({ ...POLL_BACKOFF, initialMs: delayMs }, 1);
}
