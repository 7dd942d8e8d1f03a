import { getArtifactTexts } from '../../support/a2a-client.js';
import { useMockLlmProvider } from '../../support/mock-llm-provider.js';

/**
 * @param llmProvider Defaults to a mock provider that runs for the enclosing file.
 * @returns `registerMcpAgent(script, mcp, definition?)`, which registers in `cluster` an LLM agent
 * whose model follows `script` and whose `tools.mcp` is `mcp`. It resolves to `{ agent, requests }`.
 */
export function useMcpAgentFactory(cluster, llmProvider = useMockLlmProvider()) {
  return async (script, mcp, definition) => {
    const { slug, requests } = await cluster.registerModel(llmProvider, script);
    const config = { model: slug, ask: false, tools: { mcp } };
    return { agent: await cluster.registerLlmAgent(config, definition), requests };
  };
}

/** Parses the output of a task whose model follows `createToolCallScript`. */
export const parseToolResults = (task) => JSON.parse(getArtifactTexts(task)[0]);

/** Returns a promise that never settles. */
export const waitForever = () => new Promise(() => {});

/** Calls the tool `name` with the official MCP client. */
export const callTool = (client, name, input, options) =>
  client.callTool({ name, arguments: input }, options);

/** Posts a JSON-RPC request to the MCP endpoint of a cluster or a node. @returns The response. */
export function postMcpRequest(target, body, headers, signal) {
  return fetch(`${target.url}/mcp`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }),
    signal,
  });
}

/** The version negotiation modes of the official MCP client. */
export const MCP_CLIENT_MODES = ['legacy', 'auto'];
