import { parseJson } from '../../lib/json';
import type { FieldDefinition } from './types';

/** Converts between a field's value and the text of its input. */
interface Codec {
  format: (value: unknown) => string;
  /** @throws Error with a message for the user if `text` is invalid. */
  parse: (text: string) => unknown;
}

const TEXT_CODEC: Codec = { format: String, parse: (text) => text };

const CODECS: Partial<Record<NonNullable<FieldDefinition['type']>, Codec>> = {
  number: {
    format: String,
    parse: (text) => {
      if (Number.isFinite(Number(text))) return Number(text);
      throw new Error('must be a number, such as 1500 or 0.25');
    },
  },
  list: {
    format: (value) => (value as string[]).join(', '),
    parse: (text) =>
      text
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean),
  },
  json: {
    format: (value) => JSON.stringify(value, null, 2),
    parse: parseJson,
  },
};

export function getCodec(type: NonNullable<FieldDefinition['type']>): Codec {
  return CODECS[type] ?? TEXT_CODEC;
}
