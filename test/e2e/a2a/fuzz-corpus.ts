/**
 * The valid requests that `request-fuzzing.spec.ts` mutates. Each `build…Corpus` function returns
 * `[target, body]` pairs, where `target` is a JSON-RPC method, a path, or an HTTP method and a path.
 * `taskId` identifies an existing task and `url` is a webhook endpoint.
 */
import { SendMessageRequest } from '@a2a-js/sdk';
import { buildMessage } from '../../support/a2a-client.js';

const metadata = { a: 1 };

function buildSendParams({ taskId, url }) {
  const parts = [
    { text: 'a', metadata },
    { raw: 'AA==', filename: 'f', mediaType: 'a/b' },
    { data: {} },
  ];
  const authentication = { scheme: 'Basic', credentials: 'c' };
  return {
    message: buildMessage({
      parts,
      contextId: 'c',
      taskId: '',
      metadata,
      extensions: ['e'],
      referenceTaskIds: [taskId],
    }),
    configuration: {
      acceptedOutputModes: ['a/b'],
      historyLength: 1,
      returnImmediately: false,
      taskPushNotificationConfig: { id: 'a', url, token: 't', authentication },
    },
    metadata,
  };
}

export function buildJsonRpcCorpus({ taskId, url }) {
  const listParams = {
    contextId: 'c',
    status: 3,
    pageSize: 1,
    pageToken: '',
    historyLength: 1,
    statusTimestampAfter: '',
    includeArtifacts: true,
  };
  return [
    ['SendMessage', buildSendParams({ taskId, url })],
    ['ListTasks', listParams],
    ...['GetTask', 'CancelTask', 'SubscribeToTask'].map((method) => [method, { id: taskId }]),
    ...['Create', 'Get', 'Delete'].map((verb) => [
      `${verb}TaskPushNotificationConfig`,
      { taskId, id: 'a', url },
    ]),
    ['ListTaskPushNotificationConfigs', { taskId, pageSize: 1, pageToken: '' }],
  ];
}

export function buildRestCorpus({ taskId, url }) {
  return [
    ['message:stream', buildSendParams({ taskId, url })],
    [`tasks/${taskId}/pushNotificationConfigs`, { id: 'a', url }],
  ];
}

export function buildLegacyJsonRpcCorpus({ taskId, url }) {
  const parts = [
    { kind: 'text', text: 'a', metadata },
    { kind: 'file', file: { bytes: 'AA==', name: 'f' } },
    { kind: 'data', data: {} },
  ];
  const authentication = { schemes: ['Basic'], credentials: 'c' };
  const pushNotificationConfig = { id: 'a', url, authentication };
  const sendParams = {
    message: {
      messageId: 'm',
      role: 'user',
      contextId: 'c',
      parts,
      extensions: ['e'],
      referenceTaskIds: [taskId],
    },
    configuration: {
      blocking: true,
      historyLength: 1,
      acceptedOutputModes: ['a'],
      pushNotificationConfig,
    },
  };
  return [
    ['message/send', sendParams],
    ['message/stream', sendParams],
    ['tasks/pushNotificationConfig/set', { taskId, pushNotificationConfig }],
    ...['get', 'cancel', 'resubscribe', 'pushNotificationConfig/get'].map((name) => [
      `tasks/${name}`,
      { id: taskId, historyLength: 1 },
    ]),
  ];
}

export function buildLegacyRestCorpus({ taskId, url }) {
  const content = [
    { text: 'a' },
    { file: { fileWithBytes: 'AA==', mimeType: 'a/b' } },
    { data: { data: {} } },
  ];
  const sendBody = {
    message: { messageId: 'm', role: 1, content, metadata },
    configuration: { blocking: true, pushNotification: { url } },
  };
  return [
    ['v1/message:send', sendBody],
    ['v1/message:stream', sendBody],
    [`v1/tasks/${taskId}/pushNotificationConfigs`, { pushNotificationConfig: { id: 'a', url } }],
  ];
}

/** The body of a GET request holds its query parameters. */
export function buildAdminCorpus(clientId) {
  const definition = {
    kind: 'module',
    config: { module: 'echo.mjs' },
    name: 'n',
    skills: [{ id: 's', tags: ['t'] }],
    capabilities: { streaming: true, extensions: [{ uri: 'urn:a', params: metadata }] },
    concurrency: 1,
    timeoutMs: 1,
  };
  const pageQuery = { limit: 1, cursor: 'MQ' };
  const timestamp = '2030-01-01T00:00:00Z';
  return [
    ['PUT agents/mutant', definition],
    ['POST clients', { name: 'n', agents: ['a'], role: 'caller', limits: { openStreams: 1 } }],
    [`POST clients/${clientId}/keys`, { expiresAt: timestamp }],
    ['PUT groups/g', { role: 'caller', agents: ['a'] }],
    ['GET audit', { limit: 1, actor: 'a', action: 'a', q: 'q', since: timestamp }],
    ['GET tasks', { agent: 'a', client: 'c', contextId: 'c', state: 'working' }],
    ...['agents', 'clients', 'groups', 'webhooks'].map((path) => [`GET ${path}`, pageQuery]),
  ];
}

/**
 * Builds the gRPC send request of `version`. It has no webhook, because a mutated byte could
 * redirect the URL to any host.
 */
export function buildGrpcSendRequest(version, { taskId }) {
  if (version === '1.0')
    return SendMessageRequest.fromJSON({ message: buildSendParams({ taskId }).message });
  const content = [{ part: { $case: 'text', value: 'a' } }];
  return {
    request: {
      messageId: 'm',
      contextId: 'c',
      taskId: '',
      role: 1,
      content,
      extensions: [],
      metadata,
    },
  };
}
