import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4TextPart,
} from '@ai-sdk/provider';
import { getMediaType, getMimeEssence, matchesMediaType } from '../protocol/media-types.js';
import type { Part } from '../protocol/types.js';
import type { ModelUtterance, Utterance } from '../sdk/generation.js';

/** In characters. It keeps one tool result from filling the model's context window. */
const MAX_TOOL_RESULT_LENGTH = 100_000;
const TEXT_MEDIA_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|javascript|sql|toml)$/;

type PromptPart = LanguageModelV4TextPart | LanguageModelV4FilePart;

interface TargetModel {
  slug: string;
  /** The media types that the model accepts besides text. */
  files: string[];
}

/**
 * Converts a transcript to the prompt for one model.
 *
 * @param transcript Its user messages must already have passed through `inlineFileUrls`.
 * @throws Error if a user message has a file whose media type the model does not accept.
 */
export function buildPrompt(
  target: TargetModel,
  instructions: string,
  transcript: Utterance[],
): LanguageModelV4Prompt {
  const prompt: LanguageModelV4Prompt = instructions
    ? [{ role: 'system', content: instructions }]
    : [];
  // Chat APIs accept only text in a tool result, so files follow the results in a user message.
  let toolFiles: PromptPart[] = [];
  for (const [index, utterance] of transcript.entries()) {
    if (utterance.role === 'assistant') {
      prompt.push(...toAssistantMessages(utterance, target));
      continue;
    }
    const isUserMessage = utterance.role === 'user';
    const parts = utterance.parts.flatMap((part) => toPromptParts(part, target, isUserMessage));
    if (isUserMessage) {
      prompt.push({ role: 'user', content: parts.length > 0 ? parts : [toTextPart('(empty)')] });
      continue;
    }

    prompt.push(toToolMessage(utterance, parts));
    toolFiles.push(...parts.filter((part) => part.type === 'file'));
    if (toolFiles.length === 0 || transcript[index + 1]?.role === 'tool') continue;
    prompt.push({
      role: 'user',
      content: [toTextPart('The files that the tools returned:'), ...toolFiles],
    });
    toolFiles = [];
  }
  return prompt;
}

/** Omits the reasoning and signatures of a different model, which the target would reject. */
function toAssistantMessages(
  utterance: ModelUtterance,
  target: TargetModel,
): LanguageModelV4Message[] {
  const isSameModel = utterance.model === target.slug;
  const content = isSameModel
    ? utterance.content
    : utterance.content
        .filter((part) => part.type !== 'reasoning')
        .map((part) => ({ ...part, providerOptions: undefined }));
  const providerOptions = isSameModel ? utterance.providerOptions : undefined;
  return content.length > 0 ? [{ role: 'assistant', content, providerOptions }] : [];
}

function toToolMessage(
  { callId, name, isError }: Utterance & { role: 'tool' },
  parts: PromptPart[],
): LanguageModelV4Message {
  const lines = parts.map((part) => ('text' in part ? part.text : '[A file follows.]'));
  const value = truncateToolResult(lines.join('\n'));
  const output = { type: isError ? 'error-text' : 'text', value } as const;
  return {
    role: 'tool',
    content: [{ type: 'tool-result', toolCallId: callId, toolName: name, output }],
  };
}

/** @param isRequired Whether an unsupported file is an error. If not, it is described in text. */
function toPromptParts(part: Part, target: TargetModel, isRequired: boolean): PromptPart[] {
  if (part.text !== undefined) return part.text.trim() ? [toTextPart(part.text)] : [];
  if (part.data !== undefined) return [toTextPart(JSON.stringify(part.data))];
  const { filename, raw, url } = part;
  const mediaType = getMimeEssence(getMediaType(part));
  const label = `${filename ? JSON.stringify(filename) : 'a file'} (${mediaType})`;
  if (raw === undefined) return [toTextPart(`[${label} is at ${url}]`)];
  if (TEXT_MEDIA_TYPE.test(mediaType)) {
    const text = new TextDecoder().decode(Buffer.from(raw, 'base64'));
    return [toTextPart(`The content of ${label}:\n${text}`)];
  }
  if (target.files.some((mode) => matchesMediaType(mode, mediaType)))
    return [{ type: 'file', data: { type: 'data', data: raw }, mediaType, filename }];
  if (!isRequired) return [toTextPart(`[${label}, which you cannot read]`)];
  throw new Error(`it cannot read ${label}; it accepts ${['text', ...target.files].join(', ')}`);
}

/** Providers reject a lone surrogate, which a chunk of a longer text may end with. */
function toTextPart(text: string): LanguageModelV4TextPart {
  return { type: 'text', text: text.toWellFormed() };
}

function truncateToolResult(result: string): string {
  if (result.length <= MAX_TOOL_RESULT_LENGTH) return result || '(no output)';
  const notice = `[Cut off: this is the first ${MAX_TOOL_RESULT_LENGTH} of ${result.length} characters.]`;
  return `${result.slice(0, MAX_TOOL_RESULT_LENGTH).toWellFormed()}\n${notice}`;
}
