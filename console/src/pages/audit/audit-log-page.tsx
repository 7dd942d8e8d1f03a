import { Card } from '../../components/card';
import { Page } from '../../components/page';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { TextFilter } from '../../components/text-filter';
import { useSearchParam } from '../../hooks/use-search-param';
import { api, unwrapResponse } from '../../lib/api';
import { formatJson } from '../../lib/json';

function formatDetails(details: Record<string, unknown>): string {
  return Object.entries(details)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : formatJson(value)}`)
    .join(', ');
}

export function AuditLogPage() {
  const [search] = useSearchParam('q');
  return (
    <Page title="Audit log" actions={<TextFilter name="q" label="Search the log" />}>
      <Card flush>
        <PaginatedTable
          queryKey={['audit', search]}
          fetchPage={(cursor) =>
            unwrapResponse(api.GET('/admin/v1/audit', { params: { query: { q: search, cursor } } }))
          }
          emptyMessage="No change matches."
          columns={[
            { header: 'When', renderCell: (entry) => <RelativeTime timestamp={entry.at} /> },
            {
              header: 'Who',
              renderCell: ({ actor }) => (
                <span title={`${actor.id} ${actor.address ?? ''}`}>{actor.name}</span>
              ),
            },
            { header: 'Action', renderCell: (entry) => entry.action },
            {
              header: 'Target',
              renderCell: (entry) => <span className="mono">{entry.target}</span>,
            },
            {
              header: 'Details',
              renderCell: ({ details }) => (
                <span className="muted pre-wrap">{formatDetails(details)}</span>
              ),
            },
          ]}
        />
      </Card>
    </Page>
  );
}
