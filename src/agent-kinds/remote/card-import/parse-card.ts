import { isObject } from '../../../common/is-object.js';
import type { RemoteConfig } from '../remote.config.js';
import { getField, parseFlag, parseText } from './lenient-parsers.js';
import { parseInterface, type RemoteInterface } from './parse-interface.js';
import { type CardProfile, parseProfile } from './parse-profile.js';
import { parseSecurity, type RemoteSecurity } from './parse-security.js';

/** The normalized content of a card. It is stored as part of `ImportedCard`. */
export interface ParsedAgentCard {
  profile: CardProfile;
  interface: RemoteInterface;
  streaming: boolean;
  security: RemoteSecurity;
  /**
   * A sentence for each assumption that the parsers made. A refresh compares these with the stored
   * ones, so rewording a sentence creates a new revision of every agent that has it.
   */
  assumed: string[];
}

/** Other protocols also serve a JSON object with a `name` at the well-known path, without these. */
const A2A_FIELDS = ['skills', 'supportedInterfaces', 'defaultInputModes', 'preferredTransport'];

export function isAgentCard(card: unknown): boolean {
  const hasA2aFields =
    getField(card, ...A2A_FIELDS) ??
    (getField(card, 'url') && isObject(getField(card, 'capabilities')));
  return Boolean(parseText(getField(card, 'name')) && hasA2aFields);
}

/**
 * @param fallbackUrl The agent's URL if neither the card nor `config.endpoint` has one.
 * @throws Error if `card` is not an agent card or has no usable interface.
 */
export function parseCard(
  card: unknown,
  config: RemoteConfig,
  fallbackUrl?: string,
): ParsedAgentCard {
  if (!isAgentCard(card))
    throw new Error(
      'it is not an A2A agent card, which must have a name and either skills or interfaces',
    );
  const assumed: string[] = [];
  const streaming = getField(getField(card, 'capabilities'), 'streaming');
  if (streaming === undefined)
    assumed.push('The card does not say whether the agent streams, so it is polled.');
  const profile = parseProfile(card, assumed);
  if (/\$\{[\w.]+\}/.test(`${profile.name} ${profile.description}`)) {
    throw new Error('it is a template whose ${…} placeholders have not been filled in');
  }
  return {
    profile,
    interface: parseInterface(card, config, fallbackUrl, assumed),
    streaming: parseFlag(streaming),
    security: parseSecurity(card),
    assumed,
  };
}
