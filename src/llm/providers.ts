import type { JSONObject, LanguageModelV4, SharedV4ProviderOptions } from '@ai-sdk/provider';
import type { ModelSettings } from '../connections/connection-kinds.js';
import type { ChatDeltaCollector } from './chat-delta-collector.js';

/** The `providerOptions` key of the `openai-chat` API. It is stored in generations. */
export const COMPATIBLE_PROVIDER_NAME = 'openaiCompatible';

/**
 * Matches `<model> <origin>` where the limit must be sent as `max_completion_tokens`. OpenAI's
 * reasoning models reject `max_tokens`, and many other servers support only that.
 */
const USES_MAX_COMPLETION_TOKENS = /^(gpt-[5-9]|o\d)|\.openai\.(azure\.)?com$/;

interface ConfiguredModel {
  model: LanguageModelV4;
  providerOptions: SharedV4ProviderOptions;
}

/** Creates the AI SDK's model for one request. Each API's package is imported on first use. */
export async function createLanguageModel(
  settings: ModelSettings,
  fetchImpl: typeof fetch,
  chatDeltas: ChatDeltaCollector,
): Promise<ConfiguredModel> {
  const { api, model, headers } = settings;
  const configuredOptions = settings.options as JSONObject | undefined;
  const { origin, pathname, search } = new URL(settings.baseUrl);
  // Anthropic's documentation gives its base URL without the version.
  const path = pathname.replace(/\/+$/, '') || (api === 'anthropic' ? '/v1' : '');
  const clientOptions = {
    baseURL: origin + path,
    // For `undefined`, the AI SDK would send the API key in this process's environment.
    apiKey: settings.apiKey ?? '',
    headers: headers ?? undefined,
    fetch: ((url, init) => fetchImpl(`${url as string}${search}`, init)) satisfies typeof fetch,
  };
  // Strict mode rejects most schemas in practice, and Baton validates the response itself.
  const defaultOptions = { strictJsonSchema: false };

  if (api === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return {
      model: createAnthropic(clientOptions)(model),
      providerOptions: { anthropic: configuredOptions ?? {} },
    };
  }
  if (api === 'openai-responses') {
    const { createOpenAI } = await import('@ai-sdk/openai');
    // With a `reasoningEffort`, the AI SDK would request reasoning summaries, which Baton does not
    // display, and which not every account or server supports.
    const openai = {
      store: false,
      reasoningSummary: null,
      ...defaultOptions,
      ...configuredOptions,
    };
    return { model: createOpenAI(clientOptions).responses(model), providerOptions: { openai } };
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const limitField = USES_MAX_COMPLETION_TOKENS.test(`${model} ${origin}`)
    ? 'max_completion_tokens'
    : 'max_tokens';
  const provider = createOpenAICompatible({
    ...clientOptions,
    name: COMPATIBLE_PROVIDER_NAME,
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor: chatDeltas,
    transformRequestBody: ({ max_tokens: limit, ...body }: Record<string, unknown>) => ({
      ...body,
      [limitField]: limit,
    }),
  });
  return {
    model: provider(model),
    providerOptions: { [COMPATIBLE_PROVIDER_NAME]: { ...defaultOptions, ...configuredOptions } },
  };
}
