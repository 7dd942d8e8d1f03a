import type { MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { JSONObject } from '@ai-sdk/provider';
import { randomUUID } from 'node:crypto';
import { isObject } from '../common/is-object.js';

/** Strict servers reject some fields of their own responses, so only these are sent back. */
const ECHOED_FIELDS = ['reasoning_details', 'thinking_blocks', 'reasoning_opaque', 'extra_content'];

interface ToolCallDelta {
  id?: string | null;
  index?: number | null;
  function?: { name?: string | null; arguments?: string | null } | null;
}

interface MessageDelta extends Record<string, unknown> {
  tool_calls?: (ToolCallDelta & JSONObject)[] | null;
}

interface ToolCall extends Pick<ToolCallDelta, 'id' | 'index'> {
  name: string;
  input: string;
  /** Fields that later requests must send back with the call, such as a thought signature. */
  fields: JSONObject;
}

/**
 * Reads tool calls and extra fields from the raw chunks of an OpenAI-compatible stream. The AI SDK
 * merges parallel calls that share an index or have none, and it drops fields that a server
 * requires in later requests.
 */
export class ChatDeltaCollector implements MetadataExtractor {
  /** Fields that later requests must send back with the message. */
  readonly messageFields: Record<string, unknown> = {};
  private readonly toolCalls: ToolCall[] = [];

  get hasToolCalls(): boolean {
    return this.toolCalls.length > 0;
  }

  /** Returns the calls with unique IDs. A missing or duplicate ID is replaced. */
  getToolCalls(): (ToolCall & { id: string })[] {
    return this.toolCalls.map((call, index) => {
      const isDuplicate = this.toolCalls.findIndex(({ id }) => id === call.id) < index;
      const id = call.id && !isDuplicate ? call.id : `call_${randomUUID().slice(0, 8)}`;
      return { ...call, id };
    });
  }

  extractMetadata(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  createStreamExtractor() {
    return {
      processChunk: (chunk: unknown) => {
        const delta = (chunk as { choices?: { delta?: unknown }[] }).choices?.[0]?.delta;
        if (isObject(delta)) this.addMessageDelta(delta);
      },
      buildMetadata: () => undefined,
    };
  }

  private addMessageDelta(delta: MessageDelta): void {
    const { messageFields } = this;
    for (const name of ECHOED_FIELDS) {
      const current = messageFields[name];
      const value = delta[name];
      if (Array.isArray(current) && Array.isArray(value)) current.push(...(value as unknown[]));
      else if (value != null) messageFields[name] = value;
    }
    // The AI SDK would send `reasoning` back as `reasoning_content`, which these servers reject.
    if (typeof delta.reasoning === 'string' && !delta.reasoning_content) {
      const reasoning = (messageFields.reasoning as string | undefined) ?? '';
      messageFields.reasoning = reasoning + delta.reasoning;
    }
    for (const callDelta of delta.tool_calls ?? []) this.addToolCallDelta(callDelta);
  }

  private addToolCallDelta(delta: ToolCallDelta & JSONObject): void {
    const { id, index, function: functionDelta, ...extraFields } = delta;
    let call = this.findContinuedCall(delta);
    if (!call) {
      call = { index, name: '', input: '', fields: {} };
      this.toolCalls.push(call);
    }
    call.id ||= id;
    call.name ||= functionDelta?.name ?? '';
    call.input += functionDelta?.arguments ?? '';
    for (const [name, value] of Object.entries(extraFields))
      if (name !== 'type' && value !== null) call.fields[name] = value;
  }

  /**
   * A delta with a function name starts a call, unless the server repeats the name in every delta.
   *
   * @returns `undefined` if the delta starts a call.
   */
  private findContinuedCall(delta: ToolCallDelta): ToolCall | undefined {
    const { id, index, function: functionDelta } = delta;
    const candidates = this.toolCalls.filter((call) => index == null || call.index === index);
    const callWithId = id ? candidates.findLast((call) => call.id === id) : undefined;
    const call = callWithId ?? candidates.at(-1);
    if (!functionDelta?.name || !call?.name) return call;
    const repeatsName = call.name === functionDelta.name && (callWithId || !id);
    const isEmptyTrailer = callWithId && !functionDelta.arguments;
    return repeatsName && (isEmptyTrailer || !isJson(call.input)) ? call : undefined;
  }
}

function isJson(text: string): boolean {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}
