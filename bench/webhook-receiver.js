import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buildMessage, sendMessage } from './clients.js';

/** An echo task emits the task, a working status, an artifact and a completed status. */
const EXPECTED_EVENT_COUNT = 4;

export async function startWebhookReceiver() {
  const handlersByPath = new Map();
  const httpServer = createServer((request, response) => {
    let body = '';
    request.on('data', (chunk) => (body += chunk));
    request.on('end', () => {
      response.end();
      handlersByPath.get(request.url)(JSON.parse(body));
    });
  });
  httpServer.keepAliveTimeout = 65_000;
  await once(httpServer.listen(0, '127.0.0.1'), 'listening');

  const pendingVerifications = [];
  let webhookCount = 0;

  /** Runs one echo task with its own webhook URL, without waiting for the deliveries. */
  async function sendWithWebhook(server) {
    const path = `/${webhookCount++}`;
    const payloads = [];
    const completion = Promise.withResolvers();
    handlersByPath.set(path, (payload) => {
      payloads.push(payload);
      if (payload.statusUpdate?.status.state === 'TASK_STATE_COMPLETED') completion.resolve();
    });
    await sendMessage(server, 'webhook-echo', buildMessage(path), {
      taskPushNotificationConfig: { url: `http://127.0.0.1:${httpServer.address().port}${path}` },
    });
    pendingVerifications.push(
      completion.promise.then(() => {
        assert.equal(payloads.length, EXPECTED_EVENT_COUNT);
        assert.equal(payloads[2].artifactUpdate.artifact.parts[0].text, path);
        handlersByPath.delete(path);
      }),
    );
  }

  return {
    sendWithWebhook,
    waitForDeliveries: () => Promise.all(pendingVerifications.splice(0)),
    [Symbol.dispose]: () => httpServer.close().closeAllConnections(),
  };
}
