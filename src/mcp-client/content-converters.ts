/** Converts between MCP content and A2A parts. */
import type {
  CallToolResult,
  ContentBlock,
  ReadResourceResult,
} from '@modelcontextprotocol/client';
import { getMediaType } from '../protocol/media-types.js';
import type { Part } from '../protocol/types.js';
import type { ToolResult } from '../sdk/mcp.js';

export function fromMcpResource(resource: ReadResourceResult['contents'][number]): Part {
  const { uri, mimeType: mediaType } = resource;
  return 'text' in resource
    ? { text: resource.text }
    : { raw: resource.blob, filename: uri, mediaType };
}

export function fromMcpBlock(block: ContentBlock): Part {
  switch (block.type) {
    case 'text':
      return { text: block.text };
    case 'resource':
      return fromMcpResource(block.resource);
    case 'resource_link':
      return { url: block.uri, filename: block.name, mediaType: block.mimeType };
    default:
      return { raw: block.data, mediaType: block.mimeType };
  }
}

/** MCP recommends that a server repeat `structuredContent` as text. That duplicate is omitted. */
export function fromMcpResult({
  content,
  structuredContent: data,
  isError,
}: CallToolResult): ToolResult {
  const parts = content.map(fromMcpBlock);
  if (data === undefined) return { parts, isError };
  const removeWhitespace = (json = '') => json.replace(/\s/g, '');
  const serializedData = removeWhitespace(JSON.stringify(data));
  const distinctParts = parts.filter(({ text }) => removeWhitespace(text) !== serializedData);
  return { parts: [...distinctParts, { data }], isError };
}

/** @param baseUri An inline file becomes a resource with the URI `<baseUri>/<filename>`. */
export function toMcpBlock(part: Part, baseUri: string): ContentBlock {
  const { text, data, url, raw = '', filename = 'file' } = part;
  if (text !== undefined || data !== undefined)
    return { type: 'text', text: text ?? JSON.stringify(data) };
  const mimeType = getMediaType(part);
  if (url !== undefined) return { type: 'resource_link', uri: url, name: filename, mimeType };
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, data: raw, mimeType };
  const uri = `${baseUri}/${encodeURIComponent(filename.toWellFormed())}`;
  return { type: 'resource', resource: { uri, mimeType, blob: raw } };
}
