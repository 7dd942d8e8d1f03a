import { getErrorMessage } from '../../common/error-utils.js';
import type { McpConnection } from '../../mcp-client/mcp-connection.js';
import type { McpServer, ToolResult } from '../../sdk/mcp.js';
import type { Turn } from '../../sdk/turn.js';

const OUTCOME_UNKNOWN_MESSAGE =
  'The call was interrupted by a restart, and its outcome is unknown: it may or may not have taken effect. It was not repeated.';

/** Implements `turn.mcp`. The step names in this function are part of stored journal keys. */
export function createJournaledMcpServer(
  { step, signal }: Pick<Turn, 'step' | 'signal'>,
  slug: string,
  getConnection: () => Promise<McpConnection>,
): McpServer {
  const invokeTool = async (name: string, input: Record<string, unknown>) => {
    const connection = await getConnection();
    const tools = await connection.listTools();
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool) return createErrorResult(`The MCP server "${slug}" has no tool "${name}".`);
    if (!tool.annotations?.readOnlyHint && !tool.annotations?.idempotentHint) {
      // This marker is committed before the request, so a run that replays it must assume that the
      // request was sent.
      let isFirstAttempt = false;
      await step('sending', () => {
        isFirstAttempt = true;
      });
      if (!isFirstAttempt) return createErrorResult(OUTCOME_UNKNOWN_MESSAGE);
    }
    return connection.callTool(tool, input, signal);
  };

  return {
    tools: async () => (await getConnection()).listTools(),
    library: async () => (await getConnection()).listLibrary(),
    callTool: (name, input = {}) =>
      step(`tool ${slug} ${name}`, () =>
        invokeTool(name, input).catch((error: unknown) => {
          signal.throwIfAborted();
          return createErrorResult(getErrorMessage(error));
        }),
      ),
    readResource: (uri) =>
      step(`resource ${slug} ${uri}`, async () =>
        (await getConnection()).readResource(uri, signal),
      ),
    getPrompt: (name, input) =>
      step(`prompt ${slug} ${name}`, async () =>
        (await getConnection()).getPrompt(name, input, signal),
      ),
  };
}

function createErrorResult(text: string): ToolResult {
  return { parts: [{ text }], isError: true };
}
