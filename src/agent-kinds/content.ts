import { isObject } from '../common/is-object.js';
import { getMediaType } from '../protocol/media-types.js';
import { isDataPart, isFilePart, joinTextParts } from '../protocol/parts.js';
import type { Message, Part } from '../protocol/types.js';
import type { Content, Contents, InputFile } from '../sdk/content.js';

/** Does not validate the parts. They are validated with the event that contains them. */
export function toParts(content: Content): Part[] {
  return (Array.isArray(content) ? content : [content]).map((item) =>
    typeof item === 'string' ? { text: item } : (item as Part),
  );
}

export function isMessage(content: Content | Message): content is Message {
  return isObject(content) && 'parts' in content;
}

export function isContentStream(
  content: unknown,
): content is AsyncIterable<Content> | Iterable<Content> {
  return isObject(content) && (Symbol.asyncIterator in content || Symbol.iterator in content);
}

export function toContents(parts: Part[]): Contents {
  let files: InputFile[] | undefined;
  return {
    text: joinTextParts(parts),
    data: parts.filter(isDataPart).map((part) => part.data),
    // Files are decoded on first access, because they may be large and most agents ignore them.
    get files() {
      return (files ??= parts.filter(isFilePart).map(toInputFile));
    },
  };
}

function toInputFile(part: Part): InputFile {
  const { filename, raw, url } = part;
  const bytes = raw === undefined ? undefined : Buffer.from(raw, 'base64');
  return { filename, mediaType: getMediaType(part), bytes, url };
}
