/** The versions of A2A that Baton supports, in order of preference. */
export const PROTOCOL_VERSIONS = ['1.0', '0.3'] as const;

export type ProtocolVersion = (typeof PROTOCOL_VERSIONS)[number];

export const EXTENSIONS_HEADER = { '1.0': 'A2A-Extensions', '0.3': 'X-A2A-Extensions' };
