import type {
  JSONSchema7,
  LanguageModelV4CallOptions,
  LanguageModelV4Prompt,
} from '@ai-sdk/provider';
import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { createFatalError, isFatalError } from '../agent-kinds/fatal-error.js';
import { getErrorMessage } from '../common/error-utils.js';
import { classifyNetworkError } from '../common/network-errors.js';
import { retryWhileUnavailable } from '../common/retry.js';
import type { ModelSettings } from '../connections/connection-kinds.js';
import { ConnectionRepository } from '../connections/connection.repository.js';
import { Settings } from '../infrastructure/config/settings.js';
import { fetchTrusted } from '../infrastructure/outbound-http/fetch-adapter.js';
import { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { withSpan } from '../infrastructure/telemetry/tracing.js';
import type { GenerateRequest, Generation } from '../sdk/generation.js';
import { type FileCache, inlineFileUrls } from './file-downloads.js';
import {
  ContentFilterError,
  getRetryDelayMs,
  IdleTimeoutError,
  ModelError,
  toModelError,
} from './llm-errors.js';
import { ModelResponse } from './model-response.js';
import {
  calculateUsage,
  estimateUsage,
  NO_USAGE,
  recordUsageTelemetry,
  type RequestUsage,
} from './pricing.js';
import { buildPrompt } from './prompt.js';
import { createLanguageModel } from './providers.js';

/** The signal, file cache and callbacks of the task that a generation belongs to. */
export interface GenerationContext extends FileCache {
  /** `isFirstChunk` marks the start of a response, which replaces the text of a failed one. */
  onText?(text: string, isFirstChunk: boolean): Promise<void> | undefined;
  /**
   * Called before every request, including retries. If it throws, the request is not sent.
   *
   * @returns A function that replaces `estimate`. It is called once, however the request ends.
   */
  reserveUsage(
    model: string,
    estimate: RequestUsage,
  ): Promise<(usage: RequestUsage) => Promise<void>>;
}

/** Sends requests to registered models, with retries and a fallback model. */
@Injectable()
export class LlmService {
  constructor(
    private readonly connectionRepository: ConnectionRepository,
    private readonly outboundHttp: OutboundHttpService,
    private readonly settings: Settings,
  ) {}

  /** @throws ModelError if `request.model` fails, and so does `request.fallback` if it is set. */
  async generate(request: GenerateRequest, context: GenerationContext): Promise<Generation> {
    const transcript = await inlineFileUrls(
      request.transcript ?? [],
      this.outboundHttp,
      this.settings.env.BATON_MAX_REQUEST_BYTES,
      context,
    );
    const inlinedRequest = { ...request, transcript };
    try {
      return await this.generateWithRetry(request.model, inlinedRequest, context);
    } catch (error) {
      if (!request.fallback || !(error instanceof ModelError)) throw error;
      // Baton does not bypass one model's content filter by sending the request to another.
      if (error.cause instanceof ContentFilterError) throw error;
      return this.generateWithRetry(request.fallback, inlinedRequest, context).catch(
        (fallbackError: unknown) => {
          const message = `${error.message} ${getErrorMessage(fallbackError)}`;
          if (isFatalError(fallbackError)) throw createFatalError(message);
          throw fallbackError instanceof ModelError ? new ModelError(message) : fallbackError;
        },
      );
    }
  }

  /** Retries a transient error, unless the model has already produced output. */
  private async generateWithRetry(
    slug: string,
    request: GenerateRequest,
    context: GenerationContext,
  ): Promise<Generation> {
    const { signal } = context;
    const modelSettings = await retryWhileUnavailable(
      () => this.connectionRepository.find('model', slug),
      () => signal.aborted,
    );
    if (!modelSettings) throw new ModelError(`There is no model "${slug}".`);
    const callOptions = buildCallOptions(slug, modelSettings, request);
    const { prices } = modelSettings;
    const estimate = estimateUsage(callOptions, prices);
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': modelSettings.model,
    };
    for (let retryCount = 0; ; retryCount++) {
      const settleUsage = await context.reserveUsage(slug, estimate);
      const response = new ModelResponse();
      const recordUsage = async (isRejected: boolean) => {
        const usage = isRejected ? NO_USAGE : calculateUsage(callOptions, response, prices);
        recordUsageTelemetry(slug, usage);
        await settleUsage(usage);
        return usage.inputTokens + usage.outputTokens;
      };
      try {
        return await withSpan(`chat ${slug}`, { kind: 'CLIENT', attributes }, async () => {
          try {
            await this.streamResponse(modelSettings, callOptions, context, response);
          } catch (error) {
            await recordUsage(response.isRejected(error));
            throw error;
          }
          const { text, toolCalls } = response;
          const tokens = await recordUsage(false);
          return { text, toolCalls, tokens, utterance: response.toUtterance(slug) };
        });
      } catch (error) {
        signal.throwIfAborted();
        const canRetry = retryCount < modelSettings.retries && !response.hasOutput;
        const delayMs = canRetry ? getRetryDelayMs(error, retryCount) : undefined;
        if (delayMs === undefined) throw toModelError(slug, modelSettings, error);
        await sleep(delayMs, undefined, { signal });
      }
    }
  }

  /** Sends one request and accumulates its stream in `response`. Throws unless it is complete. */
  private async streamResponse(
    modelSettings: ModelSettings,
    callOptions: LanguageModelV4CallOptions,
    context: GenerationContext,
    response: ModelResponse,
  ): Promise<void> {
    const { timeoutMs } = modelSettings;
    const abortController = new AbortController();
    const abortSignal = AbortSignal.any([context.signal, abortController.signal]);
    const timeoutError = new IdleTimeoutError(
      `no data was received within timeoutMs (${timeoutMs} ms)`,
    );
    const idleTimer = setTimeout(() => abortController.abort(timeoutError), timeoutMs);
    const bodyOptions = {
      maxBytes: this.settings.env.BATON_MAX_TASK_BYTES,
      onChunk: () => void idleTimer.refresh(),
    };
    const sendRequest: typeof fetch = async (url, init) => {
      abortSignal.throwIfAborted();
      response.isRequestSent = true;
      return fetchTrusted(this.outboundHttp, url, init, bodyOptions).catch((error: unknown) => {
        response.isRequestSent =
          abortSignal.aborted || classifyNetworkError(error) === 'outcome-unknown';
        throw error;
      });
    };
    try {
      const { model, providerOptions } = await createLanguageModel(
        modelSettings,
        sendRequest,
        response.chatDeltas,
      );
      const { stream } = await model.doStream({ ...callOptions, providerOptions, abortSignal });
      let isFirstChunk = true;
      for await (const part of stream) {
        response.addPart(part);
        if (part.type !== 'text-delta' || !part.delta) continue;
        await context.onText?.(part.delta, isFirstChunk);
        isFirstChunk = false;
      }
      response.assertComplete();
    } catch (error) {
      if (abortController.signal.aborted) throw timeoutError;
      // After an error event the OpenAI provider keeps reading until the server ends the stream.
      abortController.abort();
      throw error;
    } finally {
      clearTimeout(idleTimer);
    }
  }
}

/** @throws ModelError if the model does not accept a file of the transcript. */
function buildCallOptions(
  slug: string,
  modelSettings: ModelSettings,
  request: GenerateRequest,
): LanguageModelV4CallOptions {
  const { api, files } = modelSettings;
  const { instructions = '', transcript = [], tools, temperature, maxOutputTokens } = request;
  let prompt: LanguageModelV4Prompt;
  try {
    prompt = buildPrompt({ slug, files }, instructions, transcript);
  } catch (error) {
    throw toModelError(slug, modelSettings, error);
  }
  const schema: JSONSchema7 | undefined = request.schema;
  // Providers accept only object schemas, and many chat servers accept none together with tools.
  const canSendSchema = schema?.type === 'object' && !(tools && api === 'openai-chat');
  return {
    prompt,
    // `ModelResponse` checks the raw events for rounded integers.
    includeRawChunks: api === 'anthropic',
    temperature,
    maxOutputTokens,
    responseFormat: canSendSchema ? { type: 'json', schema } : undefined,
    tools: tools?.map(({ name, description, inputSchema }) => ({
      type: 'function',
      // The Responses API would otherwise make every optional argument required.
      strict: api === 'openai-responses' ? false : undefined,
      name,
      description,
      inputSchema,
    })),
  };
}
