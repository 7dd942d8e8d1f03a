import { z } from 'zod';
import { getErrorMessage } from '../../common/error-utils.js';
import { isObject } from '../../common/is-object.js';
import { buildToolName } from '../../protocol/tool-names.js';
import { RetryableError } from '../../sdk/errors.js';
import type { McpLibrary, McpServer } from '../../sdk/mcp.js';
import type { Turn } from '../../sdk/turn.js';
import { type LlmConfig, type ServerEntry, toAgentEntry, toServerEntry } from './llm.config.js';
import { type Tool, withValidatedInput } from './tool.js';

/** The limits on the resources or prompts that a tool's description lists. */
const MAX_LIST_ITEMS = 50;
const MAX_LIST_ITEM_LENGTH = 300;

const resourceInputSchema = z.object({ uri: z.string() });
const promptInputSchema = z.object({
  name: z.string(),
  arguments: z
    .custom<Record<string, string>>(
      (value) => isObject(value) && Object.values(value).every((item) => typeof item === 'string'),
      'must be an object of strings',
    )
    .meta({ type: 'object', additionalProperties: { type: 'string' } })
    .optional(),
});

/**
 * Returns the allowed tools of the servers in `config.tools.mcp`, plus one tool for each server's
 * resources and one for its prompts.
 *
 * @throws RetryableError if a server's lists cannot be loaded.
 */
export async function createMcpTools(turn: Turn, { tools }: LlmConfig): Promise<Tool[]> {
  const agentSlugs = tools.agents?.map((entry) => toAgentEntry(entry).agent) ?? [];
  const entries = (tools.mcp ?? []).map(toServerEntry);
  const toolsByServer = await Promise.all(
    entries.map((entry) => createServerTools(turn, entry, agentSlugs)),
  );
  return toolsByServer.flat();
}

async function createServerTools(
  turn: Turn,
  entry: ServerEntry,
  agentSlugs: string[],
): Promise<Tool[]> {
  const { server: slug, allow, approve, resources = !allow, prompts = !allow } = entry;
  const server = turn.mcp(slug);
  const [serverTools, library] = await Promise.all([
    server.tools(),
    resources || prompts ? server.library() : Promise.resolve(undefined),
  ]).catch((error: unknown) => {
    throw new RetryableError(getErrorMessage(error));
  });
  assertApprovalToolsExist(entry, serverTools);
  // The tools of an agent with the same slug could otherwise get the same names.
  const salt = agentSlugs.includes(slug) ? 'mcp' : undefined;
  const allowedTools = serverTools
    .filter(({ name }) => allow?.includes(name) ?? true)
    .map(({ name, title, description = title, inputSchema }): Tool => ({
      name: buildToolName(slug, name, salt),
      description,
      inputSchema: { properties: {}, ...inputSchema, $schema: undefined },
      needsApproval: Array.isArray(approve) ? approve.includes(name) : approve,
      run: (input) => server.callTool(name, input),
    }));
  const libraryTools = [
    library && resources ? createResourceTool(slug, server, library) : undefined,
    library && prompts ? createPromptTool(slug, server, library) : undefined,
  ].flatMap((tool) => (tool ? { ...tool, needsApproval: approve === true } : []));
  return [...allowedTools, ...libraryTools];
}

/** A tool that is misspelled in `approve`, or renamed, would otherwise run without approval. */
function assertApprovalToolsExist(
  { server, approve }: ServerEntry,
  tools: { name: string }[],
): void {
  if (!Array.isArray(approve)) return;
  const missingName = approve.find((name) => !tools.some((tool) => tool.name === name));
  if (missingName)
    throw new Error(`The MCP server "${server}" has no tool "${missingName}" to approve.`);
}

/** Returns `undefined` if the server has no resources. */
function createResourceTool(
  slug: string,
  server: McpServer,
  { resourceTemplates, resources }: McpLibrary,
): Tool | undefined {
  const items = [...resourceTemplates, ...resources].map((resource) => {
    const uri = 'uri' in resource ? resource.uri : resource.uriTemplate;
    return `${uri}: ${resource.description ?? resource.name}`;
  });
  if (items.length === 0) return undefined;
  return {
    name: buildToolName(slug, 'read_resource', 'built-in'),
    description: buildDescription('Reads a resource by its URI', items),
    ...withValidatedInput(resourceInputSchema, async ({ uri }) => ({
      parts: await server.readResource(uri),
    })),
  };
}

/** Returns `undefined` if the server has no prompts. */
function createPromptTool(
  slug: string,
  server: McpServer,
  { prompts }: McpLibrary,
): Tool | undefined {
  const items = prompts.map(
    ({ name, description = '', arguments: parameters = [] }) =>
      `${name}(${parameters.map((parameter) => parameter.name).join(', ')}): ${description}`,
  );
  if (items.length === 0) return undefined;
  return {
    name: buildToolName(slug, 'get_prompt', 'built-in'),
    description: buildDescription('Gets a prompt by its name', items),
    ...withValidatedInput(promptInputSchema, async (input) => {
      const messages = await server.getPrompt(input.name, input.arguments);
      return { parts: messages.flatMap(({ parts }) => parts) };
    }),
  };
}

function buildDescription(summary: string, items: string[]): string {
  const lines = items
    .slice(0, MAX_LIST_ITEMS)
    .map((item) => `- ${item.slice(0, MAX_LIST_ITEM_LENGTH)}`);
  return [`${summary}. There are:`, ...lines].join('\n');
}
