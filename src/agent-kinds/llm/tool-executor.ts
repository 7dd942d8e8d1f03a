import { getErrorMessage } from '../../common/error-utils.js';
import { isObject } from '../../common/is-object.js';
import { parseJson } from '../../common/json.js';
import type { GenerateRequest, Generation, Utterance } from '../../sdk/generation.js';
import type { ToolResult } from '../../sdk/mcp.js';
import type { Turn } from '../../sdk/turn.js';
import { requestToolApproval } from '../approval.js';
import { isFatalError } from '../fatal-error.js';
import { createAgentTools, createAskTool } from './agent-tools.js';
import type { LlmConfig } from './llm.config.js';
import { createMcpTools } from './mcp-tools.js';
import type { Tool } from './tool.js';

type ToolCall = Generation['toolCalls'][number];

/** Holds the tools of one run and executes the model's calls to them. */
export class ToolExecutor {
  static async create(turn: Turn, config: LlmConfig): Promise<ToolExecutor> {
    const toolGroups = await Promise.all([
      createMcpTools(turn, config),
      createAgentTools(turn, config),
    ]);
    const tools = [...toolGroups.flat(), ...(config.ask ? [createAskTool(turn)] : [])];
    return new ToolExecutor(turn, new Map(tools.map((tool) => [tool.name, tool])), !config.reply);
  }

  private constructor(
    private readonly turn: Turn,
    private readonly toolsByName: Map<string, Tool>,
    private readonly emitsProgress: boolean,
  ) {}

  get toolDefinitions(): GenerateRequest['tools'] {
    return this.toolsByName.size > 0 ? [...this.toolsByName.values()] : undefined;
  }

  /**
   * Executes a call as a journaled step. An error becomes the tool's result, for the model to read,
   * unless it is fatal or the run has been aborted.
   *
   * @param callKey Unique within the task, which a provider's call ID may not be.
   */
  async executeToolCall(call: ToolCall, callKey: string): Promise<Utterance> {
    const { turn } = this;
    const { name } = call;
    const { parts, isError } = await turn.step(`call ${callKey}`, async () => {
      const startedAt = Date.now();
      const result = await this.invokeTool(call, callKey).catch((error: unknown): ToolResult => {
        if (turn.signal.aborted || isFatalError(error)) throw error;
        return { parts: [{ text: getErrorMessage(error) }], isError: true };
      });
      const state = result.isError ? 'failed' : 'completed';
      await this.emitProgress(`${name} ${state}`, {
        id: callKey,
        name,
        state,
        ms: Date.now() - startedAt,
      });
      return result;
    });
    return { role: 'tool', callId: call.id, name, parts, isError };
  }

  private async invokeTool({ name, input: json }: ToolCall, callKey: string): Promise<ToolResult> {
    const tool = this.toolsByName.get(name);
    if (!tool) throw new Error(`There is no tool "${name}".`);
    const input = parseToolInput(json);
    if (tool.needsApproval) {
      const { approved, comment } = await requestToolApproval(this.turn, name, input);
      if (!approved)
        throw new Error(`The user did not approve this call, and said: ${comment || 'no'}`);
    }
    await this.emitProgress(`Calling ${name}`, { id: callKey, name, state: 'started', input });
    return tool.run(input);
  }

  private async emitProgress(text: string, toolMetadata: object): Promise<void> {
    if (this.emitsProgress) await this.turn.progress(text, { tool: toolMetadata });
  }
}

function parseToolInput(json: string): Record<string, unknown> {
  let input: unknown;
  try {
    input = parseJson(json.trim() || '{}');
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${getErrorMessage(error)}`, { cause: error });
  }
  if (!isObject(input)) throw new Error('The arguments must be a JSON object.');
  return input;
}
