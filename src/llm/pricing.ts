import type { LanguageModelV4CallOptions, LanguageModelV4FilePart } from '@ai-sdk/provider';
import { trace } from '@opentelemetry/api';
import type { ModelSettings } from '../connections/connection-kinds.js';
import { metrics } from '../infrastructure/telemetry/metrics.js';
import type { ModelResponse } from './model-response.js';

const CHARACTERS_PER_TOKEN = 4;
/** An image of any size is estimated as a text of this length. */
const CHARACTERS_PER_IMAGE = 6000;
/** The base64 length of any other file is divided by this. */
const FILE_LENGTH_DIVISOR = 10;
/** The output that is assumed for a request without `maxOutputTokens`. */
const ESTIMATED_OUTPUT_TOKENS = 1000;
const TOKENS_PER_PRICE_UNIT = 1e6;

export interface RequestUsage {
  inputTokens: number;
  outputTokens: number;
  /** In the currency of the model's `prices`, or `null` if it has none. */
  cost: number | null;
}

/** The usage of a request that was rejected or never sent. */
export const NO_USAGE: RequestUsage = { inputTokens: 0, outputTokens: 0, cost: null };

/** Estimates the usage of a request before it is sent. */
export function estimateUsage(
  request: LanguageModelV4CallOptions,
  prices: ModelSettings['prices'],
): RequestUsage {
  const outputTokens = parseTokenCount(request.maxOutputTokens) ?? ESTIMATED_OUTPUT_TOKENS;
  return calculateUsage(request, { outputLength: outputTokens * CHARACTERS_PER_TOKEN }, prices);
}

/**
 * Computes the tokens and the cost of one request. A provider reports usage at the end of its
 * stream, if at all. Missing counts are estimated, so that canceling a task just before the end
 * does not bypass a budget.
 */
export function calculateUsage(
  request: LanguageModelV4CallOptions,
  { usage, outputLength }: Pick<ModelResponse, 'usage' | 'outputLength'>,
  prices: ModelSettings['prices'],
): RequestUsage {
  const inputTokens =
    parseTokenCount(usage?.inputTokens.total) ?? estimateTokens(estimateInputLength(request));
  const totalTokens = parseTokenCount(Number(usage?.raw?.total_tokens)) ?? 0;
  // Some servers include reasoning tokens only in the total.
  const outputTokens = Math.max(
    parseTokenCount(usage?.outputTokens.total) ?? estimateTokens(outputLength),
    totalTokens - inputTokens,
  );
  if (!prices) return { inputTokens, outputTokens, cost: null };

  const cachedTokens = Math.min(parseTokenCount(usage?.inputTokens.cacheRead) ?? 0, inputTokens);
  const { input, output, cachedInput = input } = prices;
  const cost =
    ((inputTokens - cachedTokens) * input + cachedTokens * cachedInput + outputTokens * output) /
    TOKENS_PER_PRICE_UNIT;
  return { inputTokens, outputTokens, cost: Number(cost.toPrecision(12)) };
}

/** Adds a request's tokens to the metrics and to the active span. */
export function recordUsageTelemetry(
  model: string,
  { inputTokens, outputTokens }: RequestUsage,
): void {
  for (const [direction, tokens] of Object.entries({ input: inputTokens, output: outputTokens })) {
    metrics.tokens.inc({ model, direction }, tokens);
    trace.getActiveSpan()?.setAttribute(`gen_ai.usage.${direction}_tokens`, tokens);
  }
}

function estimateTokens(characterCount: number): number {
  return Math.ceil(characterCount / CHARACTERS_PER_TOKEN);
}

/** Returns the length of a text that would cost about as many tokens as the request. */
function estimateInputLength({ prompt, tools }: LanguageModelV4CallOptions): number {
  const files = prompt.flatMap(({ role, content }) =>
    role === 'user' ? content.filter((part) => part.type === 'file') : [],
  );
  const fileSet = new Set<unknown>(files);
  const text = JSON.stringify([prompt, tools], (_, value: unknown) =>
    fileSet.has(value) ? undefined : value,
  );
  return files.reduce((total, file) => total + estimateFileLength(file), text.length);
}

/** A file costs far fewer tokens than its bytes would as text. */
function estimateFileLength({ mediaType, data }: LanguageModelV4FilePart): number {
  if (mediaType.startsWith('image/')) return CHARACTERS_PER_IMAGE;
  return data.type === 'data' ? data.data.length / FILE_LENGTH_DIVISOR : 0;
}

/** Returns `undefined` unless the reported count is positive and fits a 32-bit integer. */
function parseTokenCount(reported: number | undefined): number | undefined {
  return reported && reported > 0 && reported < 2 ** 31 ? Math.ceil(reported) : undefined;
}
