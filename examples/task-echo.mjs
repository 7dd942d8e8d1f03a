import { TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { randomUUID } from 'node:crypto';

const buildStatus = (state) => ({ state, timestamp: new Date().toISOString() });

/** Returns its input as an artifact. An official SDK `AgentExecutor` that uses no Baton API. */
export default {
  async execute({ taskId, contextId, userMessage }, eventBus) {
    const publishStatus = (state) =>
      eventBus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: buildStatus(state) }));
    const task = { id: taskId, contextId, history: [userMessage], artifacts: [] };
    const artifact = {
      artifactId: randomUUID(),
      name: 'echo',
      description: '',
      parts: userMessage.parts,
      extensions: [],
    };

    eventBus.publish(
      AgentEvent.task({ ...task, status: buildStatus(TaskState.TASK_STATE_SUBMITTED) }),
    );
    publishStatus(TaskState.TASK_STATE_WORKING);
    eventBus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, lastChunk: true }));
    publishStatus(TaskState.TASK_STATE_COMPLETED);
    eventBus.finished();
  },

  async cancelTask() {},
};
