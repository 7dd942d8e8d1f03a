import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { waitUntil } from './wait-until.js';

const LISTEN_BACKLOG = 4096;

/** An HTTP server on loopback that records webhook deliveries, separately for each endpoint. */
export class WebhookReceiver {
  endpointsByPath = new Map();
  server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    const endpoint = this.endpointsByPath.get(request.url);
    if (!endpoint || body === undefined) return void response.writeHead(404).end();
    endpoint.requests.push({ headers: request.headers, body, receivedAt: Date.now() });
    await endpoint.handleRequest(response, endpoint.requests.length);
    response.end();
  });

  async start() {
    await once(this.server.listen(0, '127.0.0.1', LISTEN_BACKLOG), 'listening');
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /**
   * Creates an endpoint with a unique `url`.
   * @param handleRequest Called with the response and the 1-based request number. The response ends
   * when it resolves, by default with status 200. A test may replace it on the returned endpoint.
   */
  createEndpoint(handleRequest = () => {}) {
    const path = `/hook/${this.endpointsByPath.size}`;
    const endpoint = {
      url: `http://127.0.0.1:${this.server.address().port}${path}`,
      handleRequest,
      requests: [],
      get payloads() {
        return endpoint.requests.map(({ body }) => JSON.parse(body));
      },
      /** Resolves once at least `count` requests have arrived. */
      waitForRequests: (count) => waitUntil(() => endpoint.requests.length >= count),
      /** Resolves once the latest request reports a completed task, in A2A 1.0 or 0.3. */
      waitForCompletion: () =>
        waitUntil(() => /"(TASK_STATE_COMPLETED|completed)"/.test(endpoint.requests.at(-1)?.body)),
    };
    this.endpointsByPath.set(path, endpoint);
    return endpoint;
  }
}

/** Returns a `WebhookReceiver` that runs for the duration of the enclosing file or `describe`. */
export function useWebhookReceiver() {
  const receiver = new WebhookReceiver();
  beforeAll(() => receiver.start());
  afterAll(() => receiver.stop());
  return receiver;
}
