import { randomUUID } from 'node:crypto';
import { SseReader } from './sse-reader.js';
import { waitUntil } from './wait-until.js';

/**
 * Builds an A2A 1.0 user message with a random `messageId`.
 * @param content The text of its only part, or message fields that override the defaults.
 * @param fields Further overrides, applied last.
 */
export function buildMessage(content = 'hello', fields = {}) {
  const contentFields = typeof content === 'string' ? { parts: [{ text: content }] } : content;
  return {
    messageId: randomUUID(),
    role: 'ROLE_USER',
    parts: [{ text: 'hello' }],
    ...contentFields,
    ...fields,
  };
}

/** Concatenates the text parts of a message or an artifact. */
export const getText = ({ parts }) => parts.map((part) => part.text).join('');

/** Returns the text of each of the task's artifacts, in order. */
export const getArtifactTexts = (task) => (task.artifacts ?? []).map(getText);

/** Returns the state of a task or a status update without the `TASK_STATE_` prefix. */
export const getState = ({ status }) => status.state.replace('TASK_STATE_', '');

/** Returns the text of the status message of a task or a status update. */
export const getStatusText = ({ status }) => getText(status.message);

/** A JSON-RPC client for one agent. It returns the wire JSON without conversion or validation. */
export class A2aClient {
  /**
   * @param target A `ServerProcess`, or a `TestCluster` to use its current `apiNode`.
   * @param key The API key, or undefined for anonymous requests.
   */
  constructor(target, slug, key) {
    Object.assign(this, { target, slug, key });
  }

  get url() {
    return `${this.target.url}/a2a/${this.slug}/`;
  }

  /** Returns a copy of this client that authenticates with `key`. */
  withKey(key) {
    return new A2aClient(this.target, this.slug, key);
  }

  /** Returns a copy of this client that sends every request to `node`. */
  withNode(node) {
    return new A2aClient(node, this.slug, this.key);
  }

  /** Fetches `path` relative to the agent's URL. A header set to undefined is omitted. */
  fetchPath(path, { headers, ...options } = {}) {
    const mergedHeaders = { 'A2A-Version': '1.0', 'X-API-Key': this.key, ...headers };
    const definedHeaders = Object.entries(mergedHeaders).filter(([, value]) => value !== undefined);
    return fetch(this.url + path, { ...options, headers: definedHeaders });
  }

  /** Posts `body` unmodified to the JSON-RPC endpoint. @returns The HTTP response. */
  postBody(body, headers) {
    return this.fetchPath('', {
      method: 'POST',
      body,
      headers: { 'Content-Type': 'application/json', ...headers },
    });
  }

  /** Sends a JSON-RPC request. @returns The HTTP response, whatever its status. */
  sendRpcRequest(method, params, headers) {
    return this.postBody(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }), headers);
  }

  /**
   * Calls a JSON-RPC method.
   * @returns The response's `result`.
   * @throws An Error with the JSON-RPC error's `code`, `message` and `data`, and the HTTP `status`.
   */
  async callMethod(method, params, headers) {
    return parseRpcResult(await this.sendRpcRequest(method, params, headers));
  }

  /**
   * Calls a streaming JSON-RPC method.
   * @returns An `SseReader` for the response.
   * @throws As `callMethod` does, if the response is a JSON-RPC error instead of a stream.
   */
  async openStream(method, params, headers) {
    const response = await this.sendRpcRequest(method, params, headers);
    if (response.headers.get('content-type') !== 'text/event-stream')
      await parseRpcResult(response);
    return new SseReader(response);
  }

  /** Sends a blocking message. @returns The task, or undefined if the agent replies directly. */
  async sendMessage(content, fields) {
    return (await this.callMethod('SendMessage', { message: buildMessage(content, fields) })).task;
  }

  /** Sends a message with `returnImmediately`. @returns The accepted task. */
  async submitMessage(content, fields) {
    const message = buildMessage(content, fields);
    const configuration = { returnImmediately: true };
    return (await this.callMethod('SendMessage', { message, configuration })).task;
  }

  /** Sends a streaming message. @returns An `SseReader` for its events. */
  streamMessage(content, fields) {
    return this.openStream('SendStreamingMessage', { message: buildMessage(content, fields) });
  }

  subscribeToTask(id, headers) {
    return this.openStream('SubscribeToTask', { id }, headers);
  }

  getTask(id) {
    return this.callMethod('GetTask', { id });
  }

  cancelTask(id) {
    return this.callMethod('CancelTask', { id });
  }

  /** Polls the task until its state is terminal or interrupted. @returns The task. */
  waitUntilSettled(id) {
    return waitUntil(async () => {
      const task = await this.getTask(id);
      return !['SUBMITTED', 'WORKING'].includes(getState(task)) && task;
    });
  }
}

async function parseRpcResult(response) {
  const { result, error } = await response.json();
  if (error) throw Object.assign(new Error(), error, { status: response.status });
  return result;
}
