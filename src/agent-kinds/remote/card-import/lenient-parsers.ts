/** Parsers that tolerate nonconforming agent cards. They treat an invalid value as absent. */
import { isObject } from '../../../common/is-object.js';

export const normalizeKey = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Returns the first non-null field among `names`. Case and punctuation in keys are ignored. */
export function getField(object: unknown, ...names: string[]): unknown {
  if (!isObject(object)) return undefined;
  const entries = Object.entries(object).filter(([, value]) => value !== null);
  for (const name of names) {
    const entry = entries.find(([key]) => normalizeKey(key) === normalizeKey(name));
    if (entry) return entry[1];
  }
  return undefined;
}

export function parseText(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number'
    ? String(value).trim() || undefined
    : undefined;
}

export function parseFlag(value: unknown): boolean {
  return value === true || /^(true|yes|1)$/i.test(parseText(value) ?? '');
}

/** A value that is not an array becomes a list with one item. */
export function parseList(value: unknown): unknown[] {
  return [value ?? []].flat();
}

export function parseTextList(value: unknown): string[] {
  return parseList(value).flatMap((item) => parseText(item) ?? []);
}

export function parseWebUrl(value: unknown): string | undefined {
  const url = parseText(value) ?? '';
  return /^https?:\/\/[^{}\s]+$/i.test(url) && URL.canParse(url) ? url : undefined;
}
