import { useQuery } from '@tanstack/react-query';
import { api, unwrapResponse } from '../lib/api';
import { formatShortId } from '../lib/format';
import { LOOKUP_PAGE_SIZE, LOOKUP_STALE_TIME_MS } from '../lib/lookups';
import { useIsAdmin } from './use-session';

const UUID_PATTERN = /^[\da-f-]{36}$/;

/**
 * Returns a function that maps a client id to a display name. Only admins can list clients, so the
 * fallback is the short form of a UUID, or the subject of a token identity (the part after `#`).
 */
export function useClientNameLookup(): (clientId: string) => string {
  const isAdmin = useIsAdmin();
  const { data: clients } = useQuery({
    queryKey: ['client-names'],
    queryFn: () =>
      unwrapResponse(
        api.GET('/admin/v1/clients', { params: { query: { limit: LOOKUP_PAGE_SIZE } } }),
      ),
    staleTime: LOOKUP_STALE_TIME_MS,
    enabled: isAdmin,
  });
  return (clientId) =>
    clients?.items.find((client) => client.id === clientId)?.name ??
    (UUID_PATTERN.test(clientId) ? formatShortId(clientId) : clientId.replace(/^.*#/, ''));
}
