import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/client';
import type { Part } from '../protocol/types.js';

/** The result of a tool call. */
export interface ToolResult {
  /** The tool's output as A2A parts, or the reason for its failure. */
  parts: Part[];
  /**
   * Whether the call failed, or its outcome is unknown.
   *
   * @default false
   */
  isError?: boolean;
}

/** One message of an MCP prompt. */
export interface PromptMessage {
  /** The author of the message. */
  role: 'user' | 'assistant';
  /** The content of the message as A2A parts. */
  parts: Part[];
}

/** What an MCP server offers besides tools. A list that the server fails to provide is empty. */
export interface McpLibrary {
  /** The resources that {@link McpServer.readResource} can read. */
  resources: Resource[];
  /** The URI templates of parameterized resources. */
  resourceTemplates: ResourceTemplateType[];
  /** The prompts that {@link McpServer.getPrompt} can render. */
  prompts: Prompt[];
}

/**
 * A client of a registered MCP server, from `Turn.mcp`. {@link callTool}, {@link readResource} and
 * {@link getPrompt} are recorded steps, so a replay returns their results without a request.
 */
export interface McpServer {
  /**
   * Lists the server's tools. The list is cached for up to 30 seconds and is not recorded, so it may
   * differ on replay.
   *
   * @throws Error if the server is not registered or the request fails.
   */
  tools(): Promise<Tool[]>;
  /**
   * Lists the server's resources and prompts. Like {@link tools}, it is cached and not recorded.
   *
   * @throws Error if the server is not registered or cannot be reached.
   */
  library(): Promise<McpLibrary>;
  /**
   * Calls a tool. A call that a crash interrupted is repeated only if the tool declares itself
   * read-only or idempotent. Otherwise the result is an error that says that the outcome is unknown.
   *
   * @param name The tool's name on the server.
   * @param input The tool's arguments. Default: `{}`.
   * @returns The result. An unknown tool, an unreachable server and a failure of the tool are all
   *   reported with {@link ToolResult.isError}, and are recorded like any other result.
   * @throws Error only if the run has ended.
   */
  callTool(name: string, input?: Record<string, unknown>): Promise<ToolResult>;
  /**
   * Reads a resource.
   *
   * @param uri The URI of a resource, or an expanded resource template.
   * @returns One part for each of the resource's contents.
   * @throws Error if the request fails, or the result exceeds the server's `maxResultBytes`.
   */
  readResource(uri: string): Promise<Part[]>;
  /**
   * Renders a prompt.
   *
   * @param name The prompt's name on the server.
   * @param input The prompt's arguments.
   * @returns The prompt's messages, in order.
   * @throws Error if the request fails, or the result exceeds the server's `maxResultBytes`.
   */
  getPrompt(name: string, input?: Record<string, string>): Promise<PromptMessage[]>;
}
