import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { toParts } from '../../agent-kinds/content.js';
import { createFatalError } from '../../agent-kinds/fatal-error.js';
import { compileJsonSchema } from '../../agent-kinds/json-schema.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { parseJson } from '../../common/json.js';
import { retryWhileUnavailable } from '../../common/retry.js';
import { validateInput } from '../../common/validation.js';
import type { GenerationContext } from '../../llm/llm.service.js';
import { NO_USAGE, type RequestUsage } from '../../llm/pricing.js';
import { partsSchema } from '../../protocol/schemas.js';
import type { GenerateRequest, Generation, Utterance } from '../../sdk/generation.js';
import type { Turn } from '../../sdk/turn.js';
import type { RunDependencies } from '../run-dependencies.service.js';
import { retryUntilRunEnds, type TurnHost } from './turn-host.js';

/** How many times the model is asked to correct a response that does not match the schema. */
const MAX_CORRECTIONS = 2;
const MAX_VIOLATION_LENGTH = 1000;
/** For how long an estimate's correction is retried in an outage, even if the run has ended. */
const SETTLE_USAGE_TIMEOUT_MS = 60_000;

const inputSchema = z.object({ input: partsSchema });

/** A view of a `Turn` whose `step` appends the turn suffix to each name. */
export type ScopedTurn = Pick<Turn, 'signal' | 'step' | 'emit' | 'remember' | 'recall'>;

/** Implements `turn.generate`. Each response is a step, so it is not paid for again after a crash. */
export async function generateResponse(
  turn: ScopedTurn,
  host: TurnHost,
  dependencies: RunDependencies,
  request: GenerateRequest,
): Promise<Generation> {
  const { schema, input } = request;
  const transcript: Utterance[] = [...(request.transcript ?? [])];
  if (input !== undefined) {
    const parts = validateInput(inputSchema, { input: toParts(input) }).input;
    transcript.push({ role: 'user', parts });
  }
  // Many servers ignore the schema in a request, so the instructions repeat it.
  const formatInstruction =
    schema && `Give your final answer as JSON alone, in this schema: ${JSON.stringify(schema)}`;
  const instructions = [request.instructions, formatInstruction].filter(Boolean).join('\n\n');

  let tokens = 0;
  for (let correctionCount = 0; ; correctionCount++) {
    const checkResponse = ({ text, toolCalls }: Generation) => {
      if (!schema || toolCalls.length > 0) return undefined;
      const output = parseStructuredOutput(text, schema);
      if (!output.violation || correctionCount < MAX_CORRECTIONS) return output;
      const excerpt = output.violation.slice(0, MAX_VIOLATION_LENGTH);
      throw new Error(`The model's response does not match the schema: ${excerpt}`);
    };
    // The step name is part of a stored journal key.
    const generation = await turn.step('model', async () => {
      const modelRequest = { ...request, instructions, transcript };
      const response = await callModel(turn, host, dependencies, modelRequest);
      // If the last invalid response were recorded, a retry of the task would replay it and fail.
      if (correctionCount === MAX_CORRECTIONS) checkResponse(response);
      return response;
    });
    tokens += generation.tokens;
    const { violation, ...output } = checkResponse(generation) ?? {};
    if (!violation) return { ...generation, tokens, ...output };
    const text = `That does not fit the schema: ${violation}. Answer again, with JSON alone.`;
    transcript.push(generation.utterance, { role: 'user', parts: [{ text }] });
  }
}

async function callModel(
  turn: ScopedTurn,
  host: TurnHost,
  dependencies: RunDependencies,
  request: GenerateRequest,
): Promise<Generation> {
  const { llm } = dependencies;
  const { stream: artifactId } = request;
  const context: GenerationContext = {
    signal: turn.signal,
    remember: turn.remember,
    recall: turn.recall,
    reserveUsage: (model, estimate) => reserveUsage(host, dependencies, model, estimate),
  };
  if (!artifactId) return llm.generate(request, context);

  const emitText = (text: string, isFirst: boolean, lastChunk?: boolean) => {
    const artifact = { artifactId, name: isFirst ? artifactId : undefined, parts: [{ text }] };
    return turn.emit({ artifact, append: !isFirst, lastChunk });
  };
  const generation = await llm.generate(request, { ...context, onText: emitText });
  if (generation.toolCalls.length === 0) await emitText('', generation.text === '', true);
  return generation;
}

/**
 * Implements `GenerationContext.reserveUsage`.
 *
 * @throws A fatal `CallError` if the budget of the task's owner does not allow the request.
 */
async function reserveUsage(
  host: TurnHost,
  { modelUsage, budgets }: RunDependencies,
  model: string,
  estimate: RequestUsage,
): ReturnType<GenerationContext['reserveUsage']> {
  const { id: taskId, owner, agent } = host.task;
  const record = { id: randomUUID(), taskId, owner, agent, model, ...estimate };
  const settleUsage = (usage: RequestUsage) => {
    const deadline = Date.now() + SETTLE_USAGE_TIMEOUT_MS;
    return retryWhileUnavailable(
      () => modelUsage.settleUsage({ ...record, ...usage }),
      () => host.isFinished && Date.now() > deadline,
    );
  };
  const budgetViolation = await retryUntilRunEnds(host, () => budgets.reserveUsage(record)).catch(
    async (error: unknown) => {
      // A write whose connection was lost may have been committed.
      await settleUsage(NO_USAGE);
      throw error;
    },
  );
  if (budgetViolation) throw createFatalError(budgetViolation);
  return settleUsage;
}

/** Parses JSON that may be in a Markdown code fence. `violation` is set if it is not acceptable. */
function parseStructuredOutput(
  text: string,
  schema: object,
): { data?: unknown; violation?: string } {
  const findViolation = compileJsonSchema(schema);
  try {
    const data: unknown = parseJson(text.trim().replace(/^```(?:json)?|```$/g, ''));
    return { data, violation: findViolation(data) };
  } catch (error) {
    return { violation: `it is not JSON (${getErrorMessage(error)})` };
  }
}
