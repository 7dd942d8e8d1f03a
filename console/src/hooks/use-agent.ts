import { useQuery } from '@tanstack/react-query';
import { api, unwrapResponse } from '../lib/api';

/**
 * @param slug The query is disabled while this is undefined.
 * @param purpose Part of the cache key, so that the edit form is never initialized from data that
 * the detail page fetched earlier.
 */
export function useAgent(slug: string | undefined, purpose: 'view' | 'edit') {
  return useQuery({
    queryKey: ['agent', slug, purpose],
    queryFn: () =>
      unwrapResponse(
        api.GET('/admin/v1/agents/{slug}', { params: { path: { slug: slug ?? '' } } }),
      ),
    enabled: slug !== undefined,
    gcTime: 0,
  });
}
