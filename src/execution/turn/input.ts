import { toContents } from '../../agent-kinds/content.js';
import type { Input } from '../../sdk/content.js';
import type { MessageEvent } from '../../tasks/task-event.js';

export function toInput({ message, request }: MessageEvent): Input {
  // A spread would evaluate the lazy `files` getter.
  return Object.assign(toContents(message.parts), {
    message,
    metadata: request.metadata,
    acceptedOutputModes: request.acceptedOutputModes ?? [],
    extensions: request.extensions ?? [],
    version: request.version,
  });
}

/**
 * @param turnIndex Counted from 0, or from the end if it is negative.
 * @throws Error if the task has no such turn.
 */
export function getMessageEvent(
  taskId: string,
  messageEvents: MessageEvent[],
  turnIndex: number,
): MessageEvent {
  const event = messageEvents.at(turnIndex);
  if (!event) throw new Error(`Task ${taskId} has no turn ${turnIndex}`);
  return event;
}
