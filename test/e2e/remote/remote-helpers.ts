import { jest } from '@jest/globals';
import { assembleArtifactTexts } from '../../support/sse-reader.js';
import { waitUntil } from '../../support/wait-until.js';

/** Suppresses, for the enclosing file, the warnings and errors that the SDK's servers log. */
export function suppressSdkLogs() {
  beforeAll(() => {
    for (const level of ['warn', 'error']) jest.spyOn(console, level).mockImplementation(() => {});
  });
}

/** Routes the A2A calls of `remote` through `middleware`. Agent card requests bypass it. */
export function interceptCalls(remote, middleware) {
  remote.middleware = (request, response, next) =>
    request.body ? middleware(request, response, next) : next();
}

/** Returns the `SendMessage` and `SendStreamingMessage` requests that `remote` has received. */
export const getSendRequests = (remote) =>
  remote.requests.filter(({ body }) => body?.method?.startsWith('Send'));

/** Resolves once `remote` has received a call of the JSON-RPC method `method`. */
export const waitForRpcCall = (remote, method) =>
  waitUntil(() => remote.requests.some(({ body }) => body?.method === method));

/** Streams the message `slow`, and reads the chunks that precede its barrier. @returns The stream. */
export async function streamUntilBarrier(agent) {
  const stream = await agent.streamMessage('slow');
  await stream.readUntil(() => assembleArtifactTexts(stream.events)[0] === 'one two ');
  return stream;
}

/** Returns the admin API's representation of the agent that an `A2aClient` calls. */
export const getAgentResource = async ({ target, slug }) =>
  (await target.callAdminApi('GET', `agents/${slug}`)).body;

/** Fetches the card that Baton publishes for `agent`. */
export const fetchAgentCard = async (agent) =>
  (await agent.fetchPath('.well-known/agent-card.json')).json();
