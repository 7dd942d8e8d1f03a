import { z } from 'zod';
import { isDataPart, isFilePart } from '../../protocol/parts.js';
import { protoStruct } from '../../protocol/proto-json.js';
import { flattenParts } from '../../protocol/results.js';
import type { Turn } from '../../sdk/turn.js';
import { type LlmConfig, toAgentEntry } from './llm.config.js';
import { type Tool, withValidatedInput } from './tool.js';

const agentInputSchema = z.object({
  input: z
    .string()
    .describe('The whole request. The agent sees nothing else of this conversation.'),
  data: protoStruct
    .meta({ type: 'object', additionalProperties: {} })
    .nullish()
    .describe('For an agent that takes JSON'),
});

const attachmentInputSchema = agentInputSchema.extend({
  attach: z.boolean().nullish().describe("Also sends the files and data of the user's message"),
});

const askInputSchema = z.object({ question: z.string().min(1) });

/** Returns one tool for each skill of the agents in `config.tools.agents`. */
export async function createAgentTools(turn: Turn, { tools, reply }: LlmConfig): Promise<Tool[]> {
  const entries = tools.agents?.map(toAgentEntry);
  if (!entries) return [];
  const attachments = turn.input.message.parts.filter(
    (part) => isFilePart(part) || isDataPart(part),
  );
  const schema: z.ZodType<z.output<typeof attachmentInputSchema>> =
    attachments.length > 0 ? attachmentInputSchema : agentInputSchema;

  return (await turn.callees()).map(({ name, description, agent, skillId }) => ({
    name,
    description,
    needsApproval: entries.some((entry) => entry.agent === agent && entry.approve),
    ...withValidatedInput(schema, async ({ input, data, attach }) => {
      const texts = input || !data ? [input] : [];
      const content = [...texts, ...(data ? [{ data }] : []), ...(attach ? attachments : [])];
      const metadata = skillId === undefined ? undefined : { skillId };
      const result = await turn.call(agent, content, {
        metadata,
        relay: reply ? 'none' : 'progress',
      });
      return { parts: flattenParts(result.artifacts) };
    }),
  }));
}

/** Other tools' names start with a slug, which is lowercase, so `askCaller` cannot collide. */
export function createAskTool(turn: Turn): Tool {
  return {
    name: 'askCaller',
    description:
      'Asks the user a question and waits for the answer. Use it only if you cannot go on without.',
    ...withValidatedInput(askInputSchema, async (input) => ({
      parts: (await turn.ask(input.question)).message.parts,
    })),
  };
}
