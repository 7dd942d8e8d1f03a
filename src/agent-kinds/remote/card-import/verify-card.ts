import { type AgentCard, canonicalizeAgentCard } from '@a2a-js/sdk';
import {
  base64url,
  decodeProtectedHeader,
  type FlattenedJWSInput,
  flattenedVerify,
  type JWK,
} from 'jose';
import { stringify } from 'safe-stable-stringify';
import { parseJson } from '../../../common/json.js';
import { getField, parseList } from './lenient-parsers.js';

type Json = Record<string, unknown>;

const MAX_SIGNATURES = 5;

export interface CardVerification {
  /** `pinned` keys are `config.trustedKeys`. `verified` keys come from the card and prove less. */
  signature: 'none' | 'unverified' | 'verified' | 'pinned';
  /** The fields that a valid signature covers, or the whole card if none was verified. */
  content: Json;
}

/** @throws Error if the card's signature is invalid, or if none matches one of `trustedKeys`. */
export async function verifyCard(
  card: Json,
  trustedKeys: JWK[] | undefined,
  fetchKeys: (jku: string) => Promise<JWK[]>,
): Promise<CardVerification> {
  const { signatures, ...unsignedCard } = card;
  const entries = parseList(signatures).slice(0, MAX_SIGNATURES) as FlattenedJWSInput[];
  let hasMatchingKey = false;
  for (const entry of entries) {
    const { kid, jku } = decodeProtectedHeader(entry);
    const keys = trustedKeys ?? (jku ? await fetchKeys(jku).catch(() => []) : []);
    for (const key of keys.filter((candidate) => !candidate.kid || candidate.kid === kid)) {
      hasMatchingKey = true;
      for (const [payload, content] of generateSignedPayloads(unsignedCard)) {
        const jws = { ...entry, payload: base64url.encode(payload) };
        const verification = await flattenedVerify(jws, { ...key }).catch(() => undefined);
        if (verification) return { signature: trustedKeys ? 'pinned' : 'verified', content };
      }
    }
  }
  if (trustedKeys) throw new Error('it has no valid signature by one of config.trustedKeys');
  if (hasMatchingKey) throw new Error('its signature is not valid');
  return { signature: entries.length > 0 ? 'unverified' : 'none', content: card };
}

/** A signature covers either the whole card or its A2A 1.0 canonical form, with only 1.0 fields. */
function* generateSignedPayloads(card: Json): Generator<[payload: string, content: Json]> {
  yield [stringify(card), card];
  const canonical = canonicalizeAgentCard(card as unknown as AgentCard);
  // The canonical form omits security requirements without scopes, which must not be lost.
  const requirements = {
    securityRequirements: getField(card, 'securityRequirements'),
    security: getField(card, 'security'),
  };
  yield [canonical, { ...(parseJson(canonical) as Json), ...requirements }];
}
