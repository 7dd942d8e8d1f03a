import { TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { setImmediate } from 'node:timers/promises';

const buildStatus = (state) => ({ state, timestamp: new Date().toISOString() });

/** Streams as many chunks as the number in the message, one per event loop iteration. */
export default {
  async execute({ taskId, contextId, userMessage }, eventBus) {
    const chunkCount = Number(userMessage.parts[0].content.value);
    eventBus.publish(
      AgentEvent.task({
        id: taskId,
        contextId,
        status: buildStatus(TaskState.TASK_STATE_WORKING),
        history: [userMessage],
        artifacts: [],
      }),
    );
    for (let index = 0; index < chunkCount; index++) {
      const artifact = {
        artifactId: 'text',
        parts: [{ content: { $case: 'text', value: `token ${index} ` } }],
      };
      eventBus.publish(
        AgentEvent.artifactUpdate({
          taskId,
          contextId,
          artifact,
          append: index > 0,
          lastChunk: index === chunkCount - 1,
        }),
      );
      await setImmediate();
    }
    eventBus.publish(
      AgentEvent.statusUpdate({
        taskId,
        contextId,
        status: buildStatus(TaskState.TASK_STATE_COMPLETED),
      }),
    );
    eventBus.finished();
  },

  async cancelTask() {},
};
