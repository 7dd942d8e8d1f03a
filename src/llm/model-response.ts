import type {
  JSONObject,
  LanguageModelV4FinishReason,
  LanguageModelV4ReasoningPart,
  LanguageModelV4StreamPart,
  LanguageModelV4TextPart,
  LanguageModelV4Usage,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import { isObject } from '../common/is-object.js';
import { parseJson } from '../common/json.js';
import type { Generation, ModelUtterance } from '../sdk/generation.js';
import { ChatDeltaCollector } from './chat-delta-collector.js';
import { assertNormalFinish } from './finish-reason.js';
import { isProviderError } from './llm-errors.js';
import { COMPATIBLE_PROVIDER_NAME } from './providers.js';

type ContentBlock = LanguageModelV4TextPart | LanguageModelV4ReasoningPart;

/** Accumulates the parts of a model's stream into one response. */
export class ModelResponse {
  readonly toolCalls: Generation['toolCalls'] = [];
  /** Stays empty unless the model's `api` is `openai-chat`. */
  readonly chatDeltas = new ChatDeltaCollector();
  usage?: LanguageModelV4Usage;
  /** False for as long as the request cannot have reached the provider. */
  isRequestSent = false;
  private readonly content: ModelUtterance['content'] = [];
  private readonly blocks = new Map<string, ContentBlock>();
  private blockLength = 0;
  private streamedInputLength = 0;
  private finishReason?: LanguageModelV4FinishReason;
  private firstErrorPart?: { error: unknown };

  get text(): string {
    return this.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  }

  /** Whether any text, reasoning or complete tool call has arrived. */
  get hasOutput(): boolean {
    return this.blockLength > 0 || this.toolCalls.length > 0;
  }

  /** The number of characters of text, reasoning and tool call arguments, even incomplete ones. */
  get outputLength(): number {
    const inputLength = this.toolCalls.reduce((total, { input }) => total + input.length, 0);
    return this.blockLength + Math.max(inputLength, this.streamedInputLength);
  }

  /** Ignores the types of part that Baton does not use, such as sources and custom content. */
  addPart(part: LanguageModelV4StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
      case 'text-delta':
      case 'reasoning-delta':
      case 'text-end':
      case 'reasoning-end':
        return this.extendBlock(part);
      case 'tool-input-delta':
        this.streamedInputLength += part.delta.length;
        return;
      case 'tool-call':
        if (!this.chatDeltas.hasToolCalls)
          this.addToolCall(part.toolCallId, part.toolName, part.input, part.providerMetadata);
        return;
      case 'raw':
        return assertExactToolInputs(part.rawValue);
      case 'error':
        this.firstErrorPart ??= part;
        return;
      case 'finish':
        this.usage = part.usage;
        this.finishReason = part.finishReason;
        for (const { id, name, input, fields } of this.chatDeltas.getToolCalls())
          this.addToolCall(id, name, input, { [COMPATIBLE_PROVIDER_NAME]: fields });
    }
  }

  /** Throws the stream's first error, or an error for any finish reason but a normal one. */
  assertComplete(): void {
    if (this.firstErrorPart) throw this.firstErrorPart.error;
    assertNormalFinish(this.finishReason);
  }

  /** Whether the request, which failed with `error`, ended before the model did any work. */
  isRejected(error: unknown): boolean {
    const hasUsage = this.outputLength > 0 || Boolean(this.usage?.inputTokens.total);
    return !this.isRequestSent || (isProviderError(error) && !hasUsage);
  }

  /** @param model The slug of the model that produced the response. */
  toUtterance(model: string): ModelUtterance {
    const { messageFields } = this.chatDeltas;
    const content = this.content.filter((part) =>
      part.type === 'text'
        ? part.text.trim() !== ''
        : part.type !== 'reasoning' || !messageFields.reasoning,
    );
    const providerOptions = { [COMPATIBLE_PROVIDER_NAME]: messageFields as JSONObject };
    return { role: 'assistant', model, content, providerOptions };
  }

  private addToolCall(
    id: string,
    name: string,
    input: string,
    providerOptions?: SharedV4ProviderOptions,
  ): void {
    this.toolCalls.push({ id, name, input });
    this.content.push({
      type: 'tool-call',
      toolCallId: id,
      toolName: name,
      input: parseObjectOrEmpty(input),
      providerOptions,
    });
  }

  private extendBlock(
    part: LanguageModelV4StreamPart & {
      type: `${ContentBlock['type']}-${'start' | 'delta' | 'end'}`;
    },
  ): void {
    const type = part.type.startsWith('text') ? 'text' : 'reasoning';
    const block = this.blocks.getOrInsertComputed(type + part.id, () => {
      const created: ContentBlock = { type, text: '' };
      this.content.push(created);
      return created;
    });
    if (part.providerMetadata) block.providerOptions = part.providerMetadata;
    if (!('delta' in part)) return;
    block.text += part.delta;
    this.blockLength += part.delta.length;
  }
}

/**
 * Anthropic streams a tool call's arguments as text. A compatible server may instead put them in a
 * start event as an object, in which the AI SDK has already rounded any large integer.
 */
function assertExactToolInputs(event: unknown): void {
  if (!isObject(event)) return;
  const blocks = isObject(event.message) ? event.message.content : event.content_block;
  JSON.stringify(blocks, (key, value: unknown) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    throw new RangeError(
      `it did not stream a tool call's arguments as text, so the integer in the field ${JSON.stringify(key)} would be rounded`,
    );
  });
}

/** Providers reject an earlier tool call whose arguments are not an object, even their own. */
function parseObjectOrEmpty(json: string): object {
  try {
    const value: unknown = parseJson(json);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
