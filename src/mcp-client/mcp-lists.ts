/** Requests for a server's lists. The MCP SDK follows the pagination of each. */
import type { Client, RequestOptions, Tool } from '@modelcontextprotocol/client';
import type { McpLibrary } from '../sdk/mcp.js';

const LIBRARY_TIMEOUT_MS = 5000;

export async function fetchTools(client: Client, options: RequestOptions): Promise<Tool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const { tools } = await client.listTools(undefined, { ...options, cacheMode: 'refresh' });
  return tools;
}

/** A list whose request fails is empty: a server is usable without its resources and prompts. */
export async function fetchLibrary(client: Client, options: RequestOptions): Promise<McpLibrary> {
  const capabilities = client.getServerCapabilities() ?? {};
  const listOptions = {
    ...options,
    timeout: Math.min(options.timeout ?? Infinity, LIBRARY_TIMEOUT_MS),
    cacheMode: 'refresh',
  } as const;
  const ignoreError = <T>(list: Promise<T> | undefined) => list?.catch(() => undefined);
  const [resources, templates, prompts] = await Promise.all([
    ignoreError(capabilities.resources && client.listResources(undefined, listOptions)),
    ignoreError(capabilities.resources && client.listResourceTemplates(undefined, listOptions)),
    ignoreError(capabilities.prompts && client.listPrompts(undefined, listOptions)),
  ]);
  return {
    resources: resources?.resources ?? [],
    resourceTemplates: templates?.resourceTemplates ?? [],
    prompts: prompts?.prompts ?? [],
  };
}
