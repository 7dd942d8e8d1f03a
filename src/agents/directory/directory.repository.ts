import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import type { RequestContext } from '../../auth/request-context.js';
import { type Page, toPage } from '../../common/pagination.js';
import { getMimeEssence } from '../../protocol/media-types.js';
import { listModeFacets, toFacets } from './facets.js';
import { toHexToken, tokenizeQuery } from './tokenizer.js';

interface DirectoryQuery {
  /** The search text. */
  q?: string;
  tag: string[];
  mode?: string;
  capability: string[];
  health?: string;
  limit: number;
  /** The offset of the page. */
  cursor?: number;
}

interface DirectoryEntry {
  slug: string;
  health: string;
}

/** Only remote agents have health checks. */
const HEALTH_SQL = "coalesce((SELECT health FROM remotes WHERE slug = entry.slug), 'healthy')";

/** Searches agents. Filters come in any combination, so the statements are not prepared. */
@Injectable()
export class DirectoryRepository {
  constructor(private readonly dataSource: DataSource) {}

  /** Returns the best match first. If no agent has all the words, any one of them matches. */
  async search(query: DirectoryQuery, context: RequestContext): Promise<Page<DirectoryEntry>> {
    const { q: searchText = '', limit, cursor = 0 } = query;
    const tokens = tokenizeQuery(searchText);
    if (searchText.trim() && tokens.length === 0) return { items: [] };
    const terms = await this.buildSearchTerms(tokens, query, context);
    const entries = await this.selectEntries(query, context, terms, true);
    return toPage(entries, limit, () => cursor + limit);
  }

  /** @returns The argument for `to_tsquery`, or an empty string if there are no tokens. */
  private async buildSearchTerms(
    tokens: string[],
    query: DirectoryQuery,
    context: RequestContext,
  ): Promise<string> {
    const [firstToken] = tokens;
    if (firstToken === undefined) return '';
    // A single word may be an acronym, which the index holds in hex.
    if (tokens.length === 1) return `${firstToken} | ${toHexToken(firstToken)}`;
    const conjunction = tokens.join(' & ');
    const probeQuery = { ...query, limit: 0, cursor: 0 };
    const matches = await this.selectEntries(probeQuery, context, conjunction, false);
    return matches.length > 0 ? conjunction : tokens.join(' | ');
  }

  /** Selects up to `query.limit + 1` entries. */
  private selectEntries(
    query: DirectoryQuery,
    { principal, credential }: RequestContext,
    terms: string,
    isRanked: boolean,
  ): Promise<DirectoryEntry[]> {
    // The caller may use public agents and those of its grants, if they accept its credential.
    const grants = principal?.agents ?? [];
    const schemes = credential?.kind.schemes;
    const requiredFacets = [
      ...toFacets('tag', query.tag),
      ...toFacets('capability', query.capability),
    ];
    const mode = getMimeEssence(query.mode ?? '*/*');

    const parameters: unknown[] = [];
    const bindParameter = (value: unknown) => `$${parameters.push(value)}`;
    const tsquery = terms && `to_tsquery('english', ${bindParameter(terms)})`;
    const conditions = [
      'entry.slug NOT IN (SELECT slug FROM agents WHERE NOT enabled)',
      tsquery && `words @@ ${tsquery}`,
      requiredFacets.length > 0 && `facets @> ${bindParameter(requiredFacets)}`,
      mode !== '*/*' && `facets && ${bindParameter(listModeFacets(mode))}`,
      schemes && `facets && ${bindParameter(toFacets('scheme', schemes))}`,
      !grants.includes('*') &&
        `(facets @> '{access:public}' OR entry.slug = ANY (${bindParameter(grants)}))`,
      query.health && `${HEALTH_SQL} = ${bindParameter(query.health)}`,
    ];
    const rankOrder = tsquery && `ts_rank(words, ${tsquery}) DESC,`;
    return this.dataSource.query(
      `SELECT slug, ${HEALTH_SQL} AS health FROM (
         SELECT entry.slug FROM directory entry WHERE ${conditions.filter(Boolean).join(' AND ')}
         ${isRanked ? `ORDER BY ${rankOrder} entry.slug` : ''}
         LIMIT ${bindParameter(query.limit + 1)} OFFSET ${bindParameter(query.cursor ?? 0)}
       ) entry`,
      parameters,
    );
  }
}
