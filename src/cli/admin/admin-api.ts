import { getErrorMessage } from '../../common/error-utils.js';
import type { FieldViolation } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import type { Page } from '../../common/pagination.js';
import { CliError } from '../output.js';
import { type GlobalOptions, resolveTarget } from '../target.js';

const PAGE_SIZE = 200;

export class AdminApiError extends CliError {
  /** @param status The HTTP status, or `undefined` after a network error. */
  constructor(
    message: string,
    readonly status?: number,
    readonly violations: FieldViolation[] = [],
  ) {
    super(message);
  }
}

type QueryParams = Record<string, string | number | boolean | undefined>;

/**
 * @param pathSegments The path relative to `/admin/v1/`. Each segment is URL-encoded.
 * @throws AdminApiError on a network error, a non-2xx status or a body that is not JSON.
 */
export async function callAdminApi<T>(
  options: GlobalOptions,
  method: string,
  pathSegments: string[],
  { query = {}, body }: { query?: QueryParams; body?: unknown } = {},
): Promise<T> {
  const { url, key } = resolveTarget(options);
  if (!key) throw new CliError('No API key was found. Pass --key, or set BATON_KEY.');
  if (!/^[!-~]+$/.test(key)) {
    throw new CliError('The API key must contain only printable ASCII characters, without spaces.');
  }
  const requestUrl = new URL(`${url}/admin/v1/${pathSegments.map(encodeURIComponent).join('/')}`);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) requestUrl.searchParams.set(name, String(value));
  }
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const response = await fetch(requestUrl, { method, headers, body: JSON.stringify(body) }).catch(
    (error: Error) => {
      throw new AdminApiError(
        `Baton cannot be reached at ${url} (${getErrorMessage(error.cause ?? error)}). Is it running?`,
      );
    },
  );

  const { status } = response;
  if (status === 204) return undefined as T;
  const responseBody = (await response
    .text()
    .then(parseJson)
    .catch(() => undefined)) as { detail?: string; errors?: FieldViolation[] } | undefined;
  if (response.ok && responseBody) return responseBody as T;
  throw new AdminApiError(
    responseBody?.detail ??
      `${url} returned HTTP ${status} with a body that is not from Baton's admin API.`,
    status,
    responseBody?.errors,
  );
}

/** Fetches the pages of `collection` until the last one, or until there are `maxItems` items. */
export async function listItems<T>(
  options: GlobalOptions,
  collection: string,
  query: QueryParams = {},
  maxItems = Infinity,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const limit = Math.min(PAGE_SIZE, maxItems - items.length);
    const page = await callAdminApi<Page<T>>(options, 'GET', [collection], {
      query: { ...query, limit, cursor },
    });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor && items.length < maxItems);
  return items;
}
