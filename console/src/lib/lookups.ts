/** Lookups fill autocomplete lists and resolve display names. They fetch only the first page. */
export const LOOKUP_PAGE_SIZE = 200;
export const LOOKUP_STALE_TIME_MS = 30_000;
