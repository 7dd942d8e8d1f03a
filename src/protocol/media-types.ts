import type { Part } from './types.js';

/** Third-party agent cards often declare a mode as one of these words, not as a media type. */
const MODE_ALIASES = new Map([
  ['text', 'text/plain'],
  ['json', 'application/json'],
  ['data', 'application/json'],
  ['image', 'image/*'],
  ['audio', 'audio/*'],
  ['video', 'video/*'],
  ['file', '*/*'],
  ['*', '*/*'],
]);

export const MEDIA_TYPE_PATTERN = /^[\w*!#$&^.+-]+\/[\w*!#$&^.+-]+\s*(;.*)?$/;

export function normalizeMode(mode: string): string {
  return MODE_ALIASES.get(mode.trim().toLowerCase()) ?? mode.trim();
}

export function getMediaType(part: Part): string {
  if (part.mediaType) return normalizeMode(part.mediaType);
  if (part.text !== undefined) return 'text/plain';
  return part.data !== undefined ? 'application/json' : 'application/octet-stream';
}

/** Whether `mode`, which may end in a wildcard, matches `mediaType`. Parameters are ignored. */
export function matchesMediaType(mode: string, mediaType: string): boolean {
  const expected = getMimeEssence(mode);
  const actual = getMimeEssence(mediaType);
  if (expected === '*/*') return true;
  return expected.endsWith('/*') ? actual.startsWith(expected.slice(0, -1)) : expected === actual;
}

/** Returns the lowercase `type/subtype` of `mediaType`, without its parameters. */
export function getMimeEssence(mediaType: string): string {
  return (mediaType.split(';', 1)[0] ?? '').trim().toLowerCase();
}
