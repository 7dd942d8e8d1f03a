import type { z } from 'zod';
import { validateInput } from '../../common/validation.js';
import type { ToolResult } from '../../sdk/mcp.js';

/** A function that a model may call. */
export interface Tool {
  name: string;
  description?: string;
  inputSchema: object;
  needsApproval?: boolean;
  /** The message of an error that it throws is sent to the model as the result. */
  run(input: Record<string, unknown>): Promise<ToolResult>;
}

/**
 * Builds `inputSchema` and `run` for a tool whose input Baton defines and therefore validates.
 *
 * @param schema `z.record` drops a `__proto__` key, so use a custom schema whose `meta` holds its
 *   JSON Schema.
 */
export function withValidatedInput<Input>(
  schema: z.ZodType<Input>,
  run: (input: Input) => Promise<ToolResult>,
): Pick<Tool, 'inputSchema' | 'run'> {
  const jsonSchema = schema.toJSONSchema({ io: 'input', unrepresentable: 'any' });
  const inputSchema = { ...jsonSchema, $schema: undefined };
  return { inputSchema, run: (input) => run(validateInput(schema, input, 'input')) };
}
