import { Collapsible } from '../../components/collapsible';
import { JsonView } from '../../components/json-view';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { api, unwrapResponse } from '../../lib/api';
import { CodeDigest } from './code-digest';

export function RevisionTable({ slug }: { slug: string }) {
  return (
    <PaginatedTable
      queryKey={['revisions', slug]}
      fetchPage={(cursor) =>
        unwrapResponse(
          api.GET('/admin/v1/agents/{slug}/revisions', {
            params: { path: { slug }, query: { cursor, limit: 10 } },
          }),
        )
      }
      getRowKey={({ revision }) => String(revision)}
      emptyMessage="None."
      columns={[
        {
          header: 'Revision',
          renderCell: ({ revision, definition }) => (
            <Collapsible summary={`Revision ${revision}`}>
              <JsonView value={definition} />
            </Collapsible>
          ),
        },
        {
          header: 'Code',
          renderCell: ({ codeDigest }) => codeDigest && <CodeDigest digest={codeDigest} />,
        },
        {
          header: 'Registered',
          align: 'right',
          renderCell: ({ createdAt }) => <RelativeTime timestamp={createdAt} />,
        },
      ]}
    />
  );
}
