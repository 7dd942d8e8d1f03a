import { Role, TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { randomUUID } from 'node:crypto';

const buildStatus = (state, message) => ({ state, message, timestamp: new Date().toISOString() });

/** Echoes each message in an input-required status, so that the task accepts another turn. */
export default {
  async execute({ taskId, contextId, userMessage, task: existingTask }, eventBus) {
    const task = existingTask
      ? { ...existingTask, status: buildStatus(TaskState.TASK_STATE_WORKING) }
      : {
          id: taskId,
          contextId,
          status: buildStatus(TaskState.TASK_STATE_SUBMITTED),
          history: [userMessage],
          artifacts: [],
        };
    eventBus.publish(AgentEvent.task(task));

    const reply = {
      ...userMessage,
      messageId: randomUUID(),
      role: Role.ROLE_AGENT,
      taskId,
      contextId,
    };
    const status = buildStatus(TaskState.TASK_STATE_INPUT_REQUIRED, reply);
    eventBus.publish(AgentEvent.statusUpdate({ taskId, contextId, status }));
    eventBus.finished();
  },

  async cancelTask() {},
};
