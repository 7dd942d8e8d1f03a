import createClient from 'openapi-fetch';
import type { components, paths } from '../admin-api';
import { mayBeRounded, parseJson } from './json';

export type Schemas = components['schemas'];
export type FieldViolation = NonNullable<Schemas['Problem']['errors']>[number];

/** The server's base URL, including any reverse proxy's path prefix, without a trailing slash. */
export const BASE_URL = new URL('..', document.baseURI).href.replace(/\/$/, '');

export const JOB_DASHBOARD_URL = `${BASE_URL}/admin/queues`;

/** CSRF protection: the server accepts the session cookie only on requests with this header. */
const CSRF_HEADERS = { 'X-Baton-Console': '1' };

/** The typed admin API client. Pass its results to {@link unwrapResponse}. */
export const api = createClient<paths>({
  baseUrl: BASE_URL,
  headers: CSRF_HEADERS,
  bodySerializer: serializeBody,
});

// The client has no option for a parser, but calls `json()` on a response that has a Content-Length.
api.use({
  async onResponse({ response }) {
    if (!response.ok) return response;
    const text = await response.text();
    const init = { status: response.status, headers: { 'Content-Length': String(text.length) } };
    return Object.assign(new Response(null, init), { json: async () => parseJson(text) });
  },
});

export class ApiError extends Error {
  /** @param status The HTTP status, or undefined after a network error. */
  constructor(
    message: string,
    readonly status?: number,
    readonly violations: FieldViolation[] = [],
  ) {
    super(message);
  }
}

function serializeBody(body: unknown): string {
  return JSON.stringify(body, (key, value: unknown) => {
    if (!mayBeRounded(value)) return value;
    const message = `This browser would round the integer in the field "${key}". Use a newer browser.`;
    throw new ApiError(message, 400);
  });
}

function throwNetworkError(error: unknown): never {
  if (error instanceof ApiError) throw error;
  throw new ApiError('Baton cannot be reached. Is it running?');
}

/** @param body A problem document from the admin API, or an error response from an A2A endpoint. */
function createApiError({ status }: Response, body: unknown): ApiError {
  const { detail, errors, error } = (body ?? {}) as Partial<Schemas['Problem']> & {
    error?: { message?: string };
  };
  const message = detail ?? error?.message ?? `The server responded with HTTP ${status}.`;
  return new ApiError(message, status, errors);
}

/**
 * Resolves to the response body of an admin API call.
 * @throws ApiError on a network error or a non-2xx status.
 */
export async function unwrapResponse<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch(throwNetworkError);
  if (!response.ok) throw createApiError(response, error);
  return data as T;
}

/**
 * Calls an endpoint that is not in the OpenAPI document: the session and A2A endpoints.
 * @throws ApiError on a network error or a non-2xx status.
 */
export async function sendRequest(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(BASE_URL + path, {
    ...init,
    headers: { ...CSRF_HEADERS, ...init.headers },
  }).catch(throwNetworkError);
  if (!response.ok) throw createApiError(response, await response.json().catch(() => undefined));
  return response;
}
