/**
 * The wire formats of the three LLM APIs. Each has these members:
 *
 * - `parseRequest(body)` normalizes a request to `{ system, userTexts, toolResults, tools }`.
 * - `buildErrorBody(message)` builds the body of an HTTP error response.
 * - `generateEvents(reply)` yields the server-sent events of a reply.
 *
 * A reply has these fields:
 *
 * - `text`: a string, which is streamed word by word, or a sync or async iterable of chunks.
 * - `calls`: tool calls, each `{ name, input }`.
 * - `reasoning`: the opaque reasoning content that the client must send back.
 * - `finish`: `filter`, `length`, or `none` to end the stream without its final events.
 * - `usage`: `[inputTokens, outputTokens]`.
 * - `mapCallIndex`: maps a tool call's array index to its `index` field (Chat Completions only).
 */
const splitIntoChunks = (text = []) =>
  typeof text === 'string' ? (text.match(/\s*\S+\s*/g) ?? []) : text;
const serializeArguments = ({ input = {} }) =>
  typeof input === 'string' ? input : JSON.stringify(input);
const splitInHalf = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const extractText = (content) =>
  typeof content === 'string' ? content : content.flatMap((part) => part.text ?? []).join('\n');

let lastId = 0;
const generateId = (prefix) => `${prefix}_${++lastId}`;

const openAiChat = {
  path: '/chat/completions',
  parseRequest: ({ messages, tools = [] }) => ({
    system: messages.find(({ role }) => role === 'system')?.content,
    userTexts: messages
      .filter(({ role }) => role === 'user')
      .map(({ content }) => extractText(content)),
    toolResults: messages.filter(({ role }) => role === 'tool').map(({ content }) => content),
    tools: tools.map((tool) => tool.function),
  }),
  buildErrorBody: (message) => ({
    error: { message, type: 'invalid_request_error', param: null, code: null },
  }),
  async *generateEvents({
    text,
    calls = [],
    reasoning,
    finish,
    usage,
    mapCallIndex = (index) => index,
  }) {
    const commonFields = {
      id: generateId('chatcmpl'),
      object: 'chat.completion.chunk',
      created: 1,
      model: 'm',
    };
    const buildChunk = (delta, reason = null) => ({
      ...commonFields,
      choices: [{ index: 0, delta, finish_reason: reason }],
    });
    yield buildChunk({ role: 'assistant', content: '' });
    if (reasoning) yield buildChunk({ reasoning_content: reasoning });
    for await (const content of splitIntoChunks(text)) yield buildChunk({ content });
    for (const [index, call] of calls.entries()) {
      const callStart = {
        id: generateId('call'),
        type: 'function',
        function: { name: call.name, arguments: '' },
      };
      yield buildChunk({
        tool_calls: [{ index: mapCallIndex(index), ...callStart, ...call.extra }],
      });
      for (const fragment of splitInHalf(serializeArguments(call)))
        yield buildChunk({
          tool_calls: [{ index: mapCallIndex(index), function: { arguments: fragment } }],
        });
    }
    if (finish === 'none') return;
    const finishReasons = { filter: 'content_filter' };
    yield buildChunk(
      {},
      finishReasons[finish] ?? finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
    );
    if (usage)
      yield {
        ...commonFields,
        choices: [],
        usage: { prompt_tokens: usage[0], completion_tokens: usage[1] },
      };
    yield '[DONE]';
  },
};

const openAiResponses = {
  path: '/responses',
  hasEventNames: true,
  parseRequest: ({ input, tools = [] }) => ({
    system: input.find(({ role }) => role === 'system' || role === 'developer')?.content,
    userTexts: input
      .filter(({ role }) => role === 'user')
      .map(({ content }) => extractText(content)),
    toolResults: input
      .filter(({ type }) => type === 'function_call_output')
      .map(({ output }) => output),
    tools,
  }),
  buildErrorBody: openAiChat.buildErrorBody,
  async *generateEvents({ text, calls = [], reasoning, finish, usage }) {
    const response = { id: generateId('resp'), object: 'response', created_at: 1, model: 'm' };
    let output_index = 0;
    const buildItemAdded = (item) => ({ type: 'response.output_item.added', output_index, item });
    const buildItemDone = (item) => ({
      type: 'response.output_item.done',
      output_index: output_index++,
      item,
    });
    yield { type: 'response.created', response };
    if (reasoning) {
      const item = { type: 'reasoning', id: generateId('rs'), summary: [] };
      yield buildItemAdded(item);
      yield buildItemDone({ ...item, encrypted_content: reasoning });
    }
    if (text) {
      const item = { type: 'message', id: generateId('msg'), role: 'assistant', content: [] };
      yield buildItemAdded(item);
      for await (const delta of splitIntoChunks(text))
        yield {
          type: 'response.output_text.delta',
          item_id: item.id,
          output_index,
          content_index: 0,
          delta,
        };
      yield buildItemDone(item);
    }
    for (const call of calls) {
      const item = {
        type: 'function_call',
        id: generateId('fc'),
        call_id: generateId('call'),
        name: call.name,
      };
      yield buildItemAdded({ ...item, arguments: '' });
      for (const delta of splitInHalf(serializeArguments(call)))
        yield {
          type: 'response.function_call_arguments.delta',
          item_id: item.id,
          output_index,
          delta,
        };
      yield buildItemDone({ ...item, arguments: serializeArguments(call), status: 'completed' });
    }
    if (finish === 'none') return;
    const reason = { filter: 'content_filter', length: 'max_output_tokens' }[finish];
    yield {
      type: reason ? 'response.incomplete' : 'response.completed',
      response: {
        ...response,
        incomplete_details: reason ? { reason } : null,
        usage: { input_tokens: usage[0], output_tokens: usage[1] },
      },
    };
  },
};

const anthropic = {
  path: '/messages',
  hasEventNames: true,
  parseRequest({ system = [], messages, tools = [] }) {
    const blocks = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
    return {
      system: extractText(system),
      userTexts: blocks.map(extractText).filter(Boolean),
      toolResults: blocks
        .flat()
        .flatMap((block) => (block.type === 'tool_result' ? block.content : [])),
      tools,
    };
  },
  buildErrorBody: (message) => ({
    type: 'error',
    error: { type: 'invalid_request_error', message },
  }),
  async *generateEvents({ text, calls = [], reasoning, finish, usage }) {
    let index = 0;
    const buildBlockStart = (content_block) => ({
      type: 'content_block_start',
      index,
      content_block,
    });
    const buildBlockDelta = (delta) => ({ type: 'content_block_delta', index, delta });
    const buildBlockStop = () => ({ type: 'content_block_stop', index: index++ });
    const message = {
      id: generateId('msg'),
      type: 'message',
      role: 'assistant',
      model: 'm',
      content: [],
    };
    yield {
      type: 'message_start',
      message: { ...message, usage: { input_tokens: usage[0], output_tokens: 1 } },
    };
    if (reasoning) {
      yield buildBlockStart({ type: 'thinking', thinking: '' });
      yield buildBlockDelta({ type: 'thinking_delta', thinking: 'Reasoning text.' });
      yield buildBlockDelta({ type: 'signature_delta', signature: reasoning });
      yield buildBlockStop();
    }
    if (text) {
      yield buildBlockStart({ type: 'text', text: '' });
      for await (const fragment of splitIntoChunks(text))
        yield buildBlockDelta({ type: 'text_delta', text: fragment });
      yield buildBlockStop();
    }
    for (const call of calls) {
      yield buildBlockStart({
        type: 'tool_use',
        id: generateId('toolu'),
        name: call.name,
        input: {},
      });
      for (const partial_json of splitInHalf(serializeArguments(call)))
        yield buildBlockDelta({ type: 'input_json_delta', partial_json });
      yield buildBlockStop();
    }
    if (finish === 'none') return;
    const finishReasons = { filter: 'refusal', length: 'max_tokens' };
    const stop_reason = finishReasons[finish] ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
    yield {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null },
      usage: { output_tokens: usage[1] },
    };
    yield { type: 'message_stop' };
  },
};

export const WIRE_FORMATS = {
  'openai-chat': openAiChat,
  'openai-responses': openAiResponses,
  anthropic,
};
