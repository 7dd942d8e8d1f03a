import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { QueryBoundary } from './query-boundary';
import { Table, type TableProps } from './table';

interface PaginatedTableProps<Row> extends Omit<TableProps<Row>, 'rows'> {
  /** Identifies the list and its filters. When it changes, the table returns to the first page. */
  queryKey: unknown[];
  /** @param cursor Undefined for the first page. */
  fetchPage: (cursor?: string) => Promise<{ items: Row[]; nextCursor?: string }>;
  /** Enables polling. */
  refetchIntervalMs?: number;
}

export function PaginatedTable<Row>({
  queryKey,
  fetchPage,
  refetchIntervalMs,
  ...tableProps
}: PaginatedTableProps<Row>) {
  const listKey = JSON.stringify(queryKey);
  // The API's cursors only go forward, so "Previous" pops a stack of the visited pages' cursors.
  const [pagination, setPagination] = useState({ listKey, cursors: [] as string[] });
  const cursors = pagination.listKey === listKey ? pagination.cursors : [];
  const query = useQuery({
    queryKey: ['page', listKey, cursors.at(-1)],
    queryFn: () => fetchPage(cursors.at(-1)),
    refetchInterval: refetchIntervalMs,
    placeholderData: keepPreviousData,
  });

  function goToPreviousPage() {
    setPagination({ listKey, cursors: cursors.slice(0, -1) });
  }

  function goToNextPage() {
    // Placeholder data belongs to the previously displayed page, and so does its cursor.
    const nextCursor = query.isPlaceholderData ? undefined : query.data?.nextCursor;
    if (nextCursor) setPagination({ listKey, cursors: [...cursors, nextCursor] });
  }

  return (
    <QueryBoundary query={query}>
      {({ items, nextCursor }) => (
        <>
          <Table rows={items} {...tableProps} />
          {(nextCursor || cursors.length > 0) && (
            <footer className="row pagination">
              <span className="muted">Page {cursors.length + 1}</span>
              <button disabled={cursors.length === 0} onClick={goToPreviousPage}>
                Previous
              </button>
              <button disabled={!nextCursor} onClick={goToNextPage}>
                Next
              </button>
            </footer>
          )}
        </>
      )}
    </QueryBoundary>
  );
}
