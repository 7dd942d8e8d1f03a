import * as sdk from '@a2a-js/sdk';
import { buildLegacySendRequest, buildSendRequest } from '../../support/sdk-client.js';

export const PUSH_CONFIG_ID = 'existing';

const readFirstEvent = async (stream) => (await stream.next()).value;

/**
 * Every A2A operation, by protocol version and name. Each takes an SDK client, the ID of a task that
 * is in INPUT_REQUIRED and has the push notification config `PUSH_CONFIG_ID`, and a webhook URL. It
 * rejects if the client may not access the task.
 */
export const TASK_OPERATIONS = {
  '1.0': {
    SendMessage: (client, taskId) => client.sendMessage(buildSendRequest('x', { taskId })),
    SendStreamingMessage: (client, taskId) =>
      Array.fromAsync(client.sendMessageStream(buildSendRequest('x', { taskId }))),
    GetTask: (client, id) => client.getTask({ id }),
    async ListTasks(client, id) {
      const { tasks } = await client.listTasks(sdk.ListTasksRequest.fromJSON({}));
      if (!tasks.some((task) => task.id === id)) throw new Error('Task not found');
    },
    CancelTask: (client, id) => client.cancelTask({ id }),
    SubscribeToTask: (client, id) => readFirstEvent(client.resubscribeTask({ id })),
    CreatePushConfig: (client, taskId, url) =>
      client.createTaskPushNotificationConfig(
        sdk.TaskPushNotificationConfig.fromJSON({ taskId, url }),
      ),
    GetPushConfig: (client, taskId) =>
      client.getTaskPushNotificationConfig({ taskId, id: PUSH_CONFIG_ID }),
    ListPushConfigs: (client, taskId) =>
      client.listTaskPushNotificationConfig(
        sdk.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId }),
      ),
    DeletePushConfig: (client, taskId) =>
      client.deleteTaskPushNotificationConfig({ taskId, id: PUSH_CONFIG_ID }),
    GetExtendedAgentCard: (client) => client.getAgentCard(),
  },
  0.3: {
    SendMessage: (client, taskId) => client.sendMessage(buildLegacySendRequest('x', { taskId })),
    SendStreamingMessage: (client, taskId) =>
      Array.fromAsync(client.sendMessageStream(buildLegacySendRequest('x', { taskId }))),
    GetTask: (client, id) => client.getTask({ id }),
    CancelTask: (client, id) => client.cancelTask({ id }),
    SubscribeToTask: (client, id) => readFirstEvent(client.resubscribeTask({ id })),
    CreatePushConfig: (client, taskId, url) =>
      client.setTaskPushNotificationConfig({ taskId, pushNotificationConfig: { id: 'new', url } }),
    GetPushConfig: (client, id) =>
      client.getTaskPushNotificationConfig({ id, pushNotificationConfigId: PUSH_CONFIG_ID }),
    ListPushConfigs: (client, id) => client.listTaskPushNotificationConfig({ id }),
    DeletePushConfig: (client, id) =>
      client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId: PUSH_CONFIG_ID }),
    GetExtendedAgentCard: (client) => client.getAgentCard(),
  },
};
