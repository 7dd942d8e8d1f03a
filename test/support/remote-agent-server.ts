/** A2A servers built on releases 1.3 and 0.3 of the official SDK, to register as remote agents. */
import * as sdk from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/server';
import * as currentHttp from '@a2a-js/sdk/server/express';
import * as currentGrpc from '@a2a-js/sdk/server/grpc';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import * as legacy from 'a2a-sdk-0.3/server';
import * as legacyHttp from 'a2a-sdk-0.3/server/express';
import * as legacyGrpc from 'a2a-sdk-0.3/server/grpc';
import express from 'express';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { insertProtoKey } from './exact-json.js';
import { findFreePort } from './ports.js';

const getTimestamp = () => new Date().toISOString();

/** For each protocol version, extracts the input text from a request and creates event builders. */
const PROTOCOL_ADAPTERS = {
  '1.0'({ taskId, contextId, userMessage }) {
    const toTaskState = (name) => `TASK_STATE_${name.toUpperCase().replace('-', '_')}`;
    const buildAgentMessage = (text) =>
      text && { messageId: randomUUID(), role: 'ROLE_AGENT', contextId, parts: [{ text }] };
    const { AgentEvent } = current;
    const buildTaskStatus = (name, text) => ({
      state: toTaskState(name),
      message: buildAgentMessage(text),
      timestamp: getTimestamp(),
    });
    return {
      text: userMessage?.parts[0].content.value,
      buildTask: (task) =>
        AgentEvent.task(
          task ??
            sdk.Task.fromJSON({ id: taskId, contextId, status: buildTaskStatus('submitted') }),
        ),
      buildDataPart: (data) => sdk.Part.fromJSON({ data }),
      buildMessage: (text) => AgentEvent.message(sdk.Message.fromJSON(buildAgentMessage(text))),
      buildStatusUpdate: (name, text) =>
        AgentEvent.statusUpdate(
          sdk.TaskStatusUpdateEvent.fromJSON({
            taskId,
            contextId,
            status: buildTaskStatus(name, text),
          }),
        ),
      buildChunk: (
        artifactId,
        text,
        append,
        parts = [{ content: { $case: 'text', value: text }, filename: '', mediaType: '' }],
      ) =>
        AgentEvent.artifactUpdate({
          taskId,
          contextId,
          append,
          lastChunk: false,
          artifact: { ...sdk.Artifact.fromJSON({ artifactId }), parts },
        }),
    };
  },
  0.3({ taskId, contextId, userMessage }) {
    const buildAgentMessage = (text) =>
      text && {
        kind: 'message',
        messageId: randomUUID(),
        role: 'agent',
        contextId,
        parts: [{ kind: 'text', text }],
      };
    return {
      text: userMessage?.parts[0].text,
      buildTask: (task) =>
        task ?? {
          kind: 'task',
          id: taskId,
          contextId,
          status: { state: 'submitted', timestamp: getTimestamp() },
        },
      buildDataPart: (data) => ({ kind: 'data', data }),
      buildMessage: buildAgentMessage,
      buildStatusUpdate: (state, text) => ({
        kind: 'status-update',
        taskId,
        contextId,
        final: state !== 'working',
        status: { state, message: buildAgentMessage(text), timestamp: getTimestamp() },
      }),
      buildChunk: (artifactId, text, append, parts = [{ kind: 'text', text }]) => ({
        kind: 'artifact-update',
        taskId,
        contextId,
        append,
        artifact: { artifactId, parts },
      }),
    };
  },
};

/**
 * An A2A server whose tasks and port survive `stop` and `start`. The message text selects the result:
 *
 * - `reply`: a direct reply.
 * - `ask`, `auth`, `fail`: the state `input-required`, `auth-required` or `failed`.
 * - `large`: an artifact of 5 MB.
 * - `rounded`: an artifact whose data has a number beyond 2^53.
 * - `slow…`: two chunks, then a third after `releaseBarrier(text)`.
 * - Any other text: an artifact that echoes the parts of the message.
 */
export class RemoteAgentServer {
  /** The request context of each call to `execute`. */
  executions = [];
  /** Each HTTP request. */
  requests = [];
  canceledTaskIds = [];
  /** Replaceable Express middleware that runs before the A2A handlers. */
  middleware = (request, response, next) => next();
  barriers = new Map();

  constructor({ version = '1.0', binding = 'JSONRPC', streaming = true, card = {} } = {}) {
    Object.assign(this, { version, binding, streaming, cardOverrides: card });
  }

  async start() {
    this.port ??= await findFreePort();
    this.url = `http://127.0.0.1:${this.port}/team/agent`;
    const [server, http, grpc] =
      this.version === '1.0'
        ? [current, currentHttp, currentGrpc]
        : [legacy, legacyHttp, legacyGrpc];
    this.card ??= this.buildCard();
    const card = this.version === '1.0' ? sdk.AgentCard.fromJSON(this.card) : this.card;
    this.handler ??= new server.DefaultRequestHandler(card, new server.InMemoryTaskStore(), this);
    const options = {
      requestHandler: this.handler,
      userBuilder: http.UserBuilder.noAuthentication,
    };

    const app = express().use(express.json({ limit: '20mb' }), (request, response, next) => {
      this.requests.push(request);
      this.middleware(request, response, next);
    });
    app.get('/team/agent/.well-known/agent-card.json', (_, response) => response.json(this.card));
    app.use(
      '/team/agent',
      this.binding === 'JSONRPC' ? http.jsonRpcHandler(options) : http.restHandler(options),
    );
    await once((this.httpServer = app.listen(this.port, '127.0.0.1')), 'listening');
    if (this.binding === 'GRPC') {
      this.grpcServer = new Server();
      const methods = Object.entries(grpc.A2AService).map(([name, method]) => [
        name,
        {
          ...method,
          responseSerialize: (value) => insertProtoKey(method.responseSerialize(value)),
        },
      ]);
      this.grpcServer.addService(Object.fromEntries(methods), grpc.grpcService(options));
      await promisify(this.grpcServer.bindAsync.bind(this.grpcServer))(
        `127.0.0.1:${this.port + 1}`,
        ServerCredentials.createInsecure(),
      );
    }
    return this;
  }

  stop() {
    this.httpServer.close().closeAllConnections();
    this.grpcServer?.forceShutdown();
  }

  buildCard() {
    const { binding, streaming } = this;
    const url = binding === 'GRPC' ? `127.0.0.1:${this.port + 1}` : this.url;
    const interfaceFields =
      this.version === '1.0'
        ? { supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: '1.0' }] }
        : { url, preferredTransport: binding, protocolVersion: '0.3.0' };
    const capabilities = { streaming, extensions: [{ uri: 'urn:test:extension' }] };
    return {
      name: 'Test remote',
      description: 'A remote agent for tests',
      skills: [],
      capabilities,
      ...interfaceFields,
      ...this.cardOverrides,
    };
  }

  /** Lets current and future executions of the `slow…` message `text` finish. */
  releaseBarrier(text) {
    this.getBarrier(text).resolve();
  }

  getBarrier(text) {
    return this.barriers.getOrInsertComputed(text, () => Promise.withResolvers());
  }

  async execute(context, eventBus) {
    this.executions.push(context);
    const { text, buildTask, buildMessage, buildStatusUpdate, buildChunk, buildDataPart } =
      PROTOCOL_ADAPTERS[this.version](context);
    const publishEvents = (...events) => events.forEach((event) => eventBus.publish(event));
    if (text === 'reply') return publishEvents(buildMessage('direct reply'));
    publishEvents(buildTask(context.task), buildStatusUpdate('working'));
    if (text === 'ask')
      return publishEvents(
        buildChunk(randomUUID(), 'partial result'),
        buildStatusUpdate('input-required', `Question ${this.executions.length}`),
      );
    if (text === 'auth') return publishEvents(buildStatusUpdate('auth-required', 'Sign in'));
    if (text === 'fail') return publishEvents(buildStatusUpdate('failed', 'Simulated failure'));
    if (text === 'large') publishEvents(buildChunk('large', 'x'.repeat(5_000_000)));
    else if (text === 'rounded')
      publishEvents(buildChunk('data', '', false, [buildDataPart({ id: 2 ** 63 })]));
    else if (text.startsWith('slow')) {
      publishEvents(buildChunk('story', 'one '), buildChunk('story', 'two ', true));
      await this.getBarrier(text).promise;
      publishEvents(buildChunk('story', 'three', true));
    } else publishEvents(buildChunk('echo', '', false, context.userMessage.parts));
    publishEvents(buildStatusUpdate('completed'));
  }

  async cancelTask(taskId, eventBus) {
    this.canceledTaskIds.push(taskId);
    const { contextId } = this.executions.find((execution) => execution.taskId === taskId);
    eventBus.publish(
      PROTOCOL_ADAPTERS[this.version]({ taskId, contextId }).buildStatusUpdate('canceled'),
    );
  }
}

/**
 * Returns `startRemoteAgent(options?)`, which starts a `RemoteAgentServer`. Each server is stopped
 * after the test that started it.
 */
export function useRemoteAgentFactory() {
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.stop()));
  return (options) => {
    servers.push(new RemoteAgentServer(options));
    return servers.at(-1).start();
  };
}
