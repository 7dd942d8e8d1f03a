import type { LanguageModelV4FinishReason } from '@ai-sdk/provider';
import { ContentFilterError, INCOMPLETE_STREAM_MESSAGE } from './llm-errors.js';

type UnifiedReason = LanguageModelV4FinishReason['unified'];

/**
 * Throws unless the model ended its response itself, with an answer or with tool calls. Only those
 * two reasons pass, so one that a later AI SDK adds cannot make truncated output look complete.
 *
 * @param finishReason `undefined` if the stream had no `finish` part.
 */
export function assertNormalFinish(finishReason: LanguageModelV4FinishReason | undefined): void {
  const { unified = 'interrupted', raw } = finishReason ?? {};
  const suffix = raw ? ` (${raw})` : '';
  switch (unified === 'other' ? classifyRawReason(raw) : unified) {
    case 'stop':
    case 'tool-calls':
      return;
    case 'content-filter':
      throw new ContentFilterError(`its content filter blocked the response${suffix}`);
    case 'length':
      throw new Error(`the response reached the token limit${suffix}; see maxOutputTokens`);
    default:
      throw new Error(raw ? `it stopped with an error${suffix}` : INCOMPLETE_STREAM_MESSAGE);
  }
}

/** OpenAI-compatible servers have finish reasons of their own, which the AI SDK maps to `other`. */
function classifyRawReason(raw: string | undefined): UnifiedReason {
  if (!raw) return 'interrupted';
  if (/content.filter|safety|prohibited|recitation|blocklist/i.test(raw)) return 'content-filter';
  if (/length|max_tokens/i.test(raw)) return 'length';
  return /error|abort|malformed|insufficient/i.test(raw) ? 'error' : 'stop';
}
