import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ErrorAlert } from './error-alert';

interface QueryBoundaryProps<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/**
 * Renders the loading, error and success states of a query. When a refetch fails, the stale data
 * stays visible below the error.
 */
export function QueryBoundary<Data>({ query, children }: QueryBoundaryProps<Data>) {
  return (
    <>
      <ErrorAlert error={query.error} onRetry={query.refetch} />
      {query.data !== undefined
        ? children(query.data)
        : query.isLoading && <p className="empty-state loading">Loading…</p>}
    </>
  );
}
