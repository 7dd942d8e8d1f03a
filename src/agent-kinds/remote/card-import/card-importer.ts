import type { JWK } from 'jose';
import { once } from 'node:events';
import { connect } from 'node:net';
import { getErrorMessage } from '../../../common/error-utils.js';
import { stripIpv6Brackets } from '../../../common/hosts.js';
import { parseJson } from '../../../common/json.js';
import type { OutboundCredentials } from '../../../infrastructure/outbound-http/credentials.js';
import { OutboundAuthProvider } from '../../../infrastructure/outbound-http/outbound-auth-provider.js';
import type { OutboundHttpService } from '../../../infrastructure/outbound-http/outbound-http.service.js';
import {
  isSameHost,
  readText,
  type RequestAuth,
  sendRequest,
} from '../../../infrastructure/outbound-http/request.js';
import type { RemoteConfig } from '../remote.config.js';
import { getField, parseList } from './lenient-parsers.js';
import { isAgentCard, parseCard, type ParsedAgentCard } from './parse-card.js';
import { type CardVerification, verifyCard } from './verify-card.js';

const TIMEOUT_MS = 5000;
const MAX_CARD_BYTES = 1024 * 1024;
const WELL_KNOWN_PATHS = ['.well-known/agent-card.json', '.well-known/agent.json'];

/** A card and its parsed form. It is stored with the revision, so fields may only be added. */
export interface ImportedCard extends ParsedAgentCard {
  raw: object;
  /** `undefined` for an inline card (`config.card`). */
  cardUrl?: string;
  signature: CardVerification['signature'];
  /** An admin configured the host of the interface, so it may have a private address. */
  trusted: boolean;
}

export interface FetchedCard {
  raw: Record<string, unknown>;
  cardUrl?: string;
  etag?: string;
}

/** Discovers, verifies and parses a remote agent's card. Its errors contain no credentials. */
export class CardImporter {
  private readonly authProvider: OutboundAuthProvider;

  constructor(
    private readonly outboundHttp: OutboundHttpService,
    private readonly config: RemoteConfig,
    credentials: OutboundCredentials | undefined,
  ) {
    this.authProvider = new OutboundAuthProvider(outboundHttp, credentials);
  }

  /** Returns `config.card`, or else the first card that is found under or at `config.url`. */
  async discoverCard(): Promise<FetchedCard> {
    const { url = '', card } = this.config;
    if (card) return { raw: card };
    const errorMessages: string[] = [];
    for (const cardUrl of listCandidateUrls(url)) {
      try {
        const fetchedCard = await this.fetchCard(cardUrl);
        if (fetchedCard) return fetchedCard;
      } catch (error) {
        errorMessages.push(getErrorMessage(error));
      }
    }
    throw new Error(`no card was found: ${errorMessages.join('; ')}`);
  }

  /** Returns `undefined` if the card still has the ETag `etag`. */
  async fetchCard(cardUrl: string, etag?: string): Promise<FetchedCard | undefined> {
    try {
      const url = new URL(cardUrl);
      const auth = await this.authProvider.getRequestAuth();
      const response = await this.fetchJson(url, true, auth, etag);
      if (!response) return undefined;
      if (!isAgentCard(response.json)) throw new Error('it is not an A2A agent card');
      return { raw: response.json as FetchedCard['raw'], cardUrl, etag: response.etag };
    } catch (error) {
      // eslint-disable-next-line preserve-caught-error -- the cause has not been redacted
      throw new Error(this.authProvider.redact(`${cardUrl}: ${getErrorMessage(error)}`));
    }
  }

  async verifyAndParseCard({ raw, cardUrl }: FetchedCard): Promise<ImportedCard> {
    const { config } = this;
    const sourceUrl = cardUrl ? new URL(cardUrl) : undefined;
    const { signature, content } = await verifyCard(raw, config.trustedKeys, (jku) =>
      this.fetchSigningKeys(jku, sourceUrl),
    );
    const parsedCard = parseCard(content, config, cardUrl?.replace(/\.well-known\/.*/, ''));
    const url = new URL(parsedCard.interface.url);
    const trusted = !sourceUrl || config.endpoint !== undefined || isSameHost(url, sourceUrl);
    if (sourceUrl && !config.endpoint && url.origin !== sourceUrl.origin) {
      const problem = await this.checkInterfaceUrl(url, trusted);
      if (problem)
        throw new Error(
          `it names ${url.href}, but ${problem}. Set config.endpoint to the agent's URL`,
        );
    }

    const { assumed, security } = parsedCard;
    if (signature === 'unverified')
      assumed.push('The signature was not checked: pin its key in config.trustedKeys.');
    if (security.required && !this.authProvider.credentials)
      assumed.push('The agent wants credentials, and config.credentials has none.');
    return { ...parsedCard, raw, cardUrl, signature, trusted };
  }

  /** @param sourceUrl `undefined` for an inline card, whose import sends no request. */
  private async fetchSigningKeys(jku: string, sourceUrl: URL | undefined): Promise<JWK[]> {
    if (!sourceUrl) return [];
    const url = new URL(jku);
    const response = await this.fetchJson(url, isSameHost(url, sourceUrl));
    return parseList(getField(response?.json, 'keys')) as JWK[];
  }

  /**
   * Cards often name an address that works only for the agent itself, such as localhost or the
   * name of a container.
   *
   * @returns The reason why `url` cannot be used, or `undefined` if it can.
   */
  private async checkInterfaceUrl(url: URL, trusted: boolean): Promise<string | undefined> {
    if (!trusted && this.authProvider.credentials)
      return 'credentials are not sent to a host that only the card names';
    const problem = trusted ? undefined : await this.outboundHttp.checkDestination(url);
    return problem ?? probeTcpPort(url).then(() => undefined, getErrorMessage);
  }

  /** Returns `undefined` if the resource still has the ETag `etag`. */
  private async fetchJson(url: URL, trusted: boolean, auth?: RequestAuth, etag?: string) {
    const headers = {
      accept: 'application/json',
      'A2A-Version': this.config.protocolVersion ?? '1.0',
      ...(etag && { 'if-none-match': etag }),
    };
    const response = await sendRequest(this.outboundHttp, url, {
      headers,
      auth,
      trusted,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { statusCode, body } = response;
    if (statusCode === 200) {
      return {
        json: parseJson(await readText(body, MAX_CARD_BYTES)),
        etag: response.headers.etag?.toString(),
      };
    }
    await body.dump();
    if (statusCode === 304 && etag) return undefined;
    const hint = statusCode === 401 || statusCode === 403 ? ' (check config.credentials)' : '';
    throw new Error(`HTTP ${statusCode}${hint}`);
  }
}

/** The root of the host is not a candidate, because it may serve another agent's card. */
function listCandidateUrls(url: string): string[] {
  const { pathname, search } = new URL(url);
  if (pathname.endsWith('.json')) return [url];
  const wellKnownUrls = WELL_KNOWN_PATHS.map((wellKnownPath) => {
    const path = `${pathname.replace(/\/$/, '')}/${wellKnownPath}`.replace(/^\/+/, '/');
    return new URL(path + search, url).href;
  });
  return [...wellKnownUrls, url];
}

/** Rejects unless the URL's host and port accept a TCP connection. */
export async function probeTcpPort({ hostname, port, protocol }: URL): Promise<void> {
  const socket = connect(
    Number(port || (protocol === 'https:' ? 443 : 80)),
    stripIpv6Brackets(hostname),
  );
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(TIMEOUT_MS) });
  } finally {
    socket.destroy();
  }
}
