/**
 * JSON with exact integers. A browser without `JSON.rawJSON` rounds those beyond 2^53, so there they
 * are marked when displayed, and never sent.
 */
import { parseJson as parseExactJson } from '../../../src/common/json';

const HAS_EXACT_INTEGERS = 'rawJSON' in JSON;

export const parseJson: (text: string) => unknown = HAS_EXACT_INTEGERS
  ? parseExactJson
  : JSON.parse;

export async function readJson<T>(response: Response): Promise<T> {
  return parseJson(await response.text()) as T;
}

export function mayBeRounded(value: unknown): value is number {
  return !HAS_EXACT_INTEGERS && Number.isInteger(value) && !Number.isSafeInteger(value);
}

/** Serializes `value` for display. */
export function formatJson(value: unknown, indent?: number): string {
  const markRounded = (_: string, item: unknown) =>
    mayBeRounded(item) ? `${item} (rounded by this browser)` : item;
  return JSON.stringify(value, markRounded, indent) ?? '';
}
