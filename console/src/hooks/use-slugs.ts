import { useQuery } from '@tanstack/react-query';
import { api, unwrapResponse } from '../lib/api';
import { LOOKUP_PAGE_SIZE, LOOKUP_STALE_TIME_MS } from '../lib/lookups';

/** Returns the first page of a resource's slugs for autocompletion, or `[]` until it has loaded. */
export function useSlugs(resource: 'agents' | 'models' | 'mcp-servers'): string[] {
  const { data: slugs } = useQuery({
    queryKey: ['slugs', resource],
    queryFn: async () => {
      const { items } = await unwrapResponse<{ items: { slug: string }[] }>(
        api.GET(`/admin/v1/${resource}`, { params: { query: { limit: LOOKUP_PAGE_SIZE } } }),
      );
      return items.map(({ slug }) => slug);
    },
    staleTime: LOOKUP_STALE_TIME_MS,
  });
  return slugs ?? [];
}
