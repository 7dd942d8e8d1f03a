import type { Part } from './types.js';

export function isFilePart(part: Part): boolean {
  return (part.raw ?? part.url) !== undefined;
}

export function isDataPart(part: Part): boolean {
  return part.data !== undefined;
}

/** Joins the text parts with newlines, and ignores the other parts. */
export function joinTextParts(parts: Part[]): string {
  return parts.flatMap((part) => part.text ?? []).join('\n');
}
