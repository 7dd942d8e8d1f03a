import { isTerminalOrInterrupted } from '../protocol/states.js';
import type { StoredTask } from '../tasks/stored-task.js';
import type { TaskEvent } from '../tasks/task-event.js';
import type { TaskSubscription } from '../tasks/task-subscription.js';

/**
 * Waits until the task is in a terminal or an interrupted state, as a blocking send does.
 *
 * @param onEvents Called with each batch of new events that does not contain the outcome.
 * @returns The task's events up to that state, or those received so far if `subscription` closes.
 */
export async function waitForOutcome(
  task: StoredTask,
  subscription: TaskSubscription,
  onEvents?: (events: TaskEvent[]) => Promise<void>,
): Promise<TaskEvent[]> {
  const events = [...task.events];
  if (isTerminalOrInterrupted(task.state)) return events;
  while (true) {
    const batch = await subscription.next();
    if (!batch) return events;
    for (const event of batch) {
      events.push(event);
      if (event.type === 'status' && isTerminalOrInterrupted(event.state)) return events;
    }
    if (onEvents) await onEvents(batch);
  }
}
