import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { ApiError } from './api';

export const SESSION_QUERY_KEY = 'session';

/** After a 401, refetches the session so that an expired one leads to the sign-in page. */
function handleUnauthorized(error: Error): void {
  if (error instanceof ApiError && error.status === 401)
    void queryClient.invalidateQueries({ queryKey: [SESSION_QUERY_KEY] });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: handleUnauthorized }),
  mutationCache: new MutationCache({
    onError: handleUnauthorized,
    // A mutation can affect any query. This is cheap: only active queries are refetched.
    onSuccess: () => void queryClient.invalidateQueries(),
  }),
  defaultOptions: {
    queries: { retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});
