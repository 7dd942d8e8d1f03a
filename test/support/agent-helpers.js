/**
 * Functions for agents that tests define inline. `TestCluster` imports every export of this module,
 * under the same name, into each generated agent module, so this code runs in the server process.
 */
import { TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';

export { randomUUID } from 'node:crypto';
export { setTimeout as sleep } from 'node:timers/promises';

async function postToCheckpointServer(path, name) {
  const response = await fetch(`${process.env.TEST_CHECKPOINT_URL}${path}`, {
    method: 'POST',
    body: name,
  });
  return Number(await response.text());
}

/**
 * Reports to the test's `CheckpointServer` that the agent has reached the checkpoint `name`.
 * @returns The number of times that it has been reached, including this one.
 */
export const recordCheckpoint = (name) => postToCheckpointServer('/checkpoint', name);

/**
 * Records the checkpoint `name`, then blocks until the test calls `releaseBarrier(name)`.
 * @returns The number of times that it had been reached on arrival, including this one.
 */
export const waitAtBarrier = (name) => postToCheckpointServer('/barrier', name);

/**
 * Creates functions that publish an SDK executor's events to `eventBus`.
 * States are named without the `TASK_STATE_` prefix.
 */
export function createEventPublisher({ taskId, contextId, userMessage, task }, eventBus) {
  const buildTextParts = (value) => [{ content: { $case: 'text', value } }];
  const buildStatus = (state, text) => ({
    state: TaskState[`TASK_STATE_${state}`],
    message: text && { parts: buildTextParts(text) },
  });
  return {
    publishTask: (state = 'SUBMITTED') =>
      eventBus.publish(
        AgentEvent.task(
          task ?? { id: taskId, contextId, status: buildStatus(state), history: [userMessage] },
        ),
      ),
    publishStatus: (state, text) =>
      eventBus.publish(
        AgentEvent.statusUpdate({ taskId, contextId, status: buildStatus(state, text) }),
      ),
    publishChunk: (artifactId, text, append = false) =>
      eventBus.publish(
        AgentEvent.artifactUpdate({
          taskId,
          contextId,
          artifact: { artifactId, parts: buildTextParts(text) },
          append,
        }),
      ),
    publishMessage: (text) => eventBus.publish(AgentEvent.message({ parts: buildTextParts(text) })),
  };
}
