import { summarizeEvents } from '../../support/sse-reader.js';
import { QUEUE_BACKENDS, useTestCluster } from '../../support/test-cluster.js';
import { useWebhookReceiver } from '../../support/webhook-receiver.js';
import { ALLOW_LOOPBACK_ENV, ECHO_EVENTS, sendWithWebhook } from './webhook-helpers.js';

const receiver = useWebhookReceiver();

describe.each(QUEUE_BACKENDS)('webhook delivery on the %s queue backend', (backend) => {
  const baton = useTestCluster({ ...ALLOW_LOOPBACK_ENV, BATON_LEASE_MS: '1500' }, backend);

  test('resumes from the in-flight event after a crash', async () => {
    const endpoint = receiver.createEndpoint(
      (_, requestNumber) => requestNumber === 2 && new Promise(() => {}),
    );
    await sendWithWebhook(await baton.registerModuleAgent('task-echo.mjs'), endpoint);
    await endpoint.waitForRequests(2);
    await baton.apiNode.kill();
    await baton.startNode();
    await endpoint.waitForCompletion();
    expect(summarizeEvents(endpoint.payloads)).toEqual(ECHO_EVENTS.toSpliced(1, 0, 'WORKING'));
  });
});
