import { buildMessage } from '../../support/a2a-client.js';
import { waitUntil } from '../../support/wait-until.js';

/** Allows webhooks to the test's `WebhookReceiver`. */
export const ALLOW_LOOPBACK_ENV = { BATON_WEBHOOK_ALLOW: '127.0.0.1' };

/** The events of a `task-echo.mjs` task, as `summarizeEvents` formats them. */
export const ECHO_EVENTS = ['task SUBMITTED', 'WORKING', 'chunk hello', 'COMPLETED'];

/**
 * Sends the blocking message `hello` with a push notification config.
 * @param config The config, or an endpoint of a `WebhookReceiver`.
 * @param fields Further message fields.
 * @returns The task, or undefined if the agent replies directly.
 */
export async function sendWithWebhook(agent, config, fields) {
  const { url, token, authentication } = config;
  const configuration = { taskPushNotificationConfig: { url, token, authentication } };
  const message = buildMessage('hello', fields);
  return (await agent.callMethod('SendMessage', { message, configuration })).task;
}

/** Waits until the task `taskId` has a webhook in `state`. @returns The webhook. */
export function waitForWebhookState(cluster, taskId, state) {
  const path = `webhooks?taskId=${taskId}&state=${state}`;
  return waitUntil(async () => (await cluster.callAdminApi('GET', path)).body.items[0]);
}

/** Lists the delivery attempts of the webhook `webhookId`. */
export async function listDeliveries(cluster, webhookId) {
  return (await cluster.callAdminApi('GET', `webhooks/${webhookId}/deliveries`)).body.items;
}
