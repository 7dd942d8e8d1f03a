import { isDeepStrictEqual } from 'node:util';
import { parseJson } from '../common/json.js';
import { partsSchema } from '../protocol/schemas.js';
import type { Part } from '../protocol/types.js';

/** @param parts As the agent passed them, before validation and serialization. */
export function isSameContent(parts: Part[], storedParts: Part[]): boolean {
  if (isDeepStrictEqual(parts, storedParts)) return true;
  const normalizedParts = partsSchema.safeParse(parts).data ?? null;
  return isDeepStrictEqual(parseJson(JSON.stringify(normalizedParts)), storedParts);
}
