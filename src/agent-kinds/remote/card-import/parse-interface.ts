import type { ProtocolVersion } from '../../../protocol/versions.js';
import type { Binding, RemoteConfig } from '../remote.config.js';
import { getField, normalizeKey, parseList, parseText, parseWebUrl } from './lenient-parsers.js';

/** The interface through which Baton calls a remote agent. */
export interface RemoteInterface {
  /** An http or https URL. For gRPC, the scheme determines whether TLS is used. */
  url: string;
  binding: Binding;
  protocolVersion: ProtocolVersion;
  tenant?: string;
}

const BINDING_PATTERNS: [RegExp, Binding][] = [
  [/^jsonrpc/, 'JSONRPC'],
  [/^(http|httpjson|rest)$/, 'HTTP+JSON'],
  [/^grpc$/, 'GRPC'],
];

/** An interface as the card declares it, before normalization. */
interface DeclaredInterface {
  url?: string;
  binding?: string;
  version?: string;
  tenant?: string;
  /** It is listed in `supportedInterfaces`, which only A2A 1.0 defines. */
  isV1Format: boolean;
}

/**
 * Selects the card's first interface that Baton supports and `config` allows.
 *
 * @param fallbackUrl Used if neither the interface nor `config.endpoint` has a URL.
 * @param assumed Receives a sentence for each assumption. See `ParsedAgentCard.assumed`.
 * @throws Error if there is no such interface, or if it has no valid URL.
 */
export function parseInterface(
  card: unknown,
  config: RemoteConfig,
  fallbackUrl: string | undefined,
  assumed: string[],
): RemoteInterface {
  const selected = selectInterface(listDeclaredInterfaces(card), config);
  const url = parseAddress(config.endpoint ?? selected.url ?? fallbackUrl);
  if (!url) {
    const problem = selected.url ? `its URL "${selected.url}" is invalid` : 'it names no URL';
    throw new Error(`${problem}. Set config.endpoint to the agent's URL`);
  }
  const binding = config.binding ?? parseBinding(selected) ?? 'JSONRPC';
  const protocolVersion = config.protocolVersion ?? parseVersion(selected) ?? '0.3';
  if (!config.endpoint && !selected.url)
    assumed.push(`The card names no URL, so ${url} is called.`);
  if (!config.binding && !selected.binding)
    assumed.push(`The card names no binding, so ${binding} is used.`);
  if (!config.protocolVersion && !selected.version?.startsWith(protocolVersion)) {
    assumed.push(
      `The card names ${selected.version ?? 'no protocol version'} in the shape of ${protocolVersion}, so ${protocolVersion} is spoken.`,
    );
  }
  return { url, binding, protocolVersion, tenant: selected.tenant };
}

function selectInterface(candidates: DeclaredInterface[], config: RemoteConfig): DeclaredInterface {
  const supported = candidates.filter((candidate) => {
    const binding = parseBinding(candidate);
    const version = parseVersion(candidate);
    return (
      binding &&
      version &&
      (config.binding ?? binding) === binding &&
      (config.protocolVersion ?? version) === version
    );
  });
  const selected =
    supported.find(({ url }) => config.endpoint ?? parseAddress(url)) ??
    supported[0] ??
    // A configured binding or version applies even if the card does not declare it.
    ((config.binding ?? config.protocolVersion) ? candidates[0] : undefined);
  if (selected) return selected;
  const names = candidates.map(({ binding, version }) => [binding, version].join(' ').trim());
  throw new Error(`it offers only ${names.join(', ')}, which Baton does not support`);
}

function listDeclaredInterfaces(card: unknown): DeclaredInterface[] {
  const cardVersion = getField(card, 'protocolVersion');
  const parseEntry = (entry: unknown, isV1Format: boolean): DeclaredInterface => {
    const bindingFields = ['protocolBinding', 'transport', 'preferredTransport'];
    if (entry !== card) bindingFields.push('type');
    return {
      url: parseText(getField(entry, 'url', 'endpoint')),
      binding: parseText(getField(entry, ...bindingFields)),
      version: parseText(getField(entry, 'protocolVersion') ?? cardVersion),
      tenant: parseText(getField(entry, 'tenant')),
      isV1Format,
    };
  };
  const v1Entries = parseList(getField(card, 'supportedInterfaces'));
  const legacyEntries = [card, ...parseList(getField(card, 'additionalInterfaces', 'interfaces'))];
  const v1Interfaces = v1Entries.map((entry) => parseEntry(entry, true));
  const legacyInterfaces = legacyEntries.map((entry) => parseEntry(entry, false));
  if (v1Interfaces.length === 0) return legacyInterfaces;
  return [...v1Interfaces, ...legacyInterfaces.filter(({ url }) => url)];
}

function parseBinding({ binding = 'jsonrpc' }: DeclaredInterface): Binding | undefined {
  return BINDING_PATTERNS.find(([pattern]) => pattern.test(normalizeKey(binding)))?.[1];
}

/** Cards in the 0.3 format have arbitrary values in `protocolVersion`, so it is ignored there. */
function parseVersion({
  version = '1.0',
  isV1Format,
}: DeclaredInterface): ProtocolVersion | undefined {
  const major = /^v?(\d+)/.exec(version)?.[1];
  if (!isV1Format || major === '0') return '0.3';
  return major === '1' ? '1.0' : undefined;
}

/** Returns an http or https URL. A gRPC address is `host:port`, optionally after `grpc(s)://`. */
function parseAddress(address = ''): string | undefined {
  const [, tlsSuffix, authority] =
    /^(?:grpc(s?):\/\/)?([\w.-]+:\d+|\[[\da-f:]+\]:\d+)\/?$/i.exec(address) ?? [];
  if (!authority) return parseWebUrl(address);
  return `${tlsSuffix || authority.endsWith(':443') ? 'https' : 'http'}://${authority}`;
}
