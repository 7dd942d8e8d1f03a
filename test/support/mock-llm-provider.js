import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { WIRE_FORMATS } from './llm-wire-formats.js';

/** The values of a model's `api` setting that the mock implements. */
export const LLM_APIS = Object.keys(WIRE_FORMATS);

/** An LLM provider on loopback that serves scripted replies in each of `LLM_APIS`. */
export class MockLlmProvider {
  models = new Map();
  server = createServer((request, response) =>
    this.handleRequest(request, response).catch(() => response.destroy()),
  );

  async start(port = 0) {
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /**
   * Adds a scripted model.
   * @param script A function `(request, requestCount) => reply`, or an array of replies whose last
   * element repeats. A reply is a string, an object as `llm-wire-formats.js` describes, an HTTP
   * error `{ status, message?, headers? }`, or `{ events }` to send unmodified.
   * @returns `{ slug, baseUrl, requests }`. `requests` accumulates the parsed requests, each with
   * its `body`, `rawBody`, `url`, `headers`, `receivedAt` and, once the response has closed,
   * `closed`.
   */
  addModel(script, slug = `model-${randomUUID()}`) {
    const requests = [];
    this.models.set(slug, { script, requests });
    return { slug, requests, baseUrl: `http://127.0.0.1:${this.server.address().port}/${slug}/v1` };
  }

  async handleRequest(request, response) {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    const { script, requests } = this.models.get(pathname.split('/')[1]);
    const format = Object.values(WIRE_FORMATS).find(({ path }) => pathname.endsWith(`/v1${path}`));
    const rawBody = await text(request);
    const body = JSON.parse(rawBody);
    const { url, headers } = request;
    const modelRequest = {
      ...format.parseRequest(body),
      body,
      rawBody,
      url,
      headers,
      receivedAt: Date.now(),
    };
    response.on('close', () => (modelRequest.closed = true));
    const requestCount = requests.push(modelRequest);

    const scriptedReply = await (Array.isArray(script)
      ? script[Math.min(requestCount, script.length) - 1]
      : script(modelRequest, requestCount));
    const reply = {
      usage: [100, 10],
      ...(typeof scriptedReply === 'string' ? { text: scriptedReply } : scriptedReply),
    };
    if (reply.status) {
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return response.end(
        JSON.stringify(format.buildErrorBody(reply.message ?? 'Request rejected')),
      );
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of reply.events ?? format.generateEvents(reply)) {
      if (response.closed) return;
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      response.write(`${format.hasEventNames ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
    }
    response.end();
  }
}

/** Returns a `MockLlmProvider` that runs for the duration of the enclosing file or `describe`. */
export function useMockLlmProvider() {
  const provider = new MockLlmProvider();
  beforeAll(() => provider.start());
  afterAll(() => provider.stop());
  return provider;
}

/**
 * Creates a script that requests tool calls, then replies with their results as a JSON array.
 * @param calls `[nameFragment, input]` pairs. Each calls the first tool whose name contains
 * `nameFragment`, or, if there is none, a tool named exactly `nameFragment`.
 */
export function createToolCallScript(...calls) {
  return ({ toolResults, tools }) => {
    if (toolResults.length > 0) return JSON.stringify(toolResults);
    const resolveToolName = (nameFragment) =>
      tools.find(({ name }) => name.includes(nameFragment))?.name ?? nameFragment;
    return {
      calls: calls.map(([nameFragment, input]) => ({ name: resolveToolName(nameFragment), input })),
    };
  };
}
