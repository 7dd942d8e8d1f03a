import type { LanguageModelV4Message } from '@ai-sdk/provider';
import type { Part } from '../protocol/types.js';
import type { Content } from './content.js';
import type { ToolResult } from './mcp.js';

/** The argument of `Turn.generate`. */
export interface GenerateRequest {
  /** The slug of a registered model. Its settings determine the timeout and the retries. */
  model: string;
  /**
   * The slug of a registered model to use if {@link model} still fails after its retries. It is not
   * used after a content filter has blocked the response.
   *
   * @default No fallback.
   */
  fallback?: string;
  /** The system prompt. */
  instructions?: string;
  /**
   * The messages that precede {@link input}, oldest first. The array is not modified.
   *
   * @default []
   */
  transcript?: Utterance[];
  /** A user message to append to {@link transcript}. Omit it to continue after tool results. */
  input?: Content;
  /**
   * The tools that the model may request. Baton does not execute them: the requests are returned in
   * {@link Generation.toolCalls}.
   */
  tools?: {
    /** The name by which the model requests the tool. */
    name: string;
    /** Tells the model what the tool does and when to use it. */
    description?: string;
    /** The JSON Schema of the tool's arguments. */
    inputSchema: object;
  }[];
  /**
   * A JSON Schema that the response must match, unless it requests tools. The parsed value is
   * {@link Generation.data}. The model is asked at most twice to correct an invalid response.
   */
  schema?: object;
  /**
   * The sampling temperature. Its range depends on the provider.
   *
   * @default The provider's default.
   */
  temperature?: number;
  /**
   * The maximum length of the response, in tokens. A response that is truncated is an error.
   *
   * @default The provider's default.
   */
  maxOutputTokens?: number;
  /**
   * Streams the response's text into the artifact with this id and name, replacing its content. A
   * replayed response is not streamed again.
   *
   * @default The text is only returned.
   */
  stream?: string;
}

/** A model's response. */
export interface Generation {
  /** The text of the response. It may be empty if the model requests tools. */
  text: string;
  /** The parsed and validated text, if the request has a `schema` and no tool is requested. */
  data?: unknown;
  /** The tools that the model requests. Answer each with an {@link Utterance} of role `tool`. */
  toolCalls: {
    /** The value for the result's `callId`. */
    id: string;
    /** The name of the tool. The model may name one that was not offered. */
    name: string;
    /** The arguments as the JSON text that the model wrote. They are not parsed or validated. */
    input: string;
  }[];
  /** The input and output tokens, including corrections. Estimated if the provider reports none. */
  tokens: number;
  /** The response as an entry for the `transcript` of the next request. */
  utterance: ModelUtterance;
}

/** An entry of a transcript: a user's message, a model's response or a tool's result. */
export type Utterance =
  | {
      /** Marks a user's message. */
      role: 'user';
      /** The content of the message. */
      parts: Part[];
    }
  | ModelUtterance
  | ({
      /** Marks a tool's result. */
      role: 'tool';
      /** The `id` of the element of {@link Generation.toolCalls} that this answers. */
      callId: string;
      /** The name of the tool. */
      name: string;
    } & ToolResult);

/**
 * A model's response in a transcript, in the AI SDK's message format. Pass it on unchanged, because
 * it may hold data that the provider requires in later requests.
 */
export type ModelUtterance = LanguageModelV4Message & {
  /** Marks a model's response. */
  role: 'assistant';
  /** The slug of the registered model that wrote the response. */
  model?: string;
};
