import { Link } from 'react-router';
import { AgentLink } from '../../components/agent-link';
import { Card } from '../../components/card';
import { Page } from '../../components/page';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { StatusBadge } from '../../components/status-badge';
import { TextFilter } from '../../components/text-filter';
import { useSearchParam } from '../../hooks/use-search-param';
import { useIsAdmin } from '../../hooks/use-session';
import { api, unwrapResponse } from '../../lib/api';
import { getAgentStatusLabel } from '../../lib/status';

export function AgentListPage() {
  const [search] = useSearchParam('q');
  const isAdmin = useIsAdmin();
  return (
    <Page
      title="Agents"
      actions={
        <>
          <TextFilter name="q" label="Search agents" />
          {isAdmin && (
            <Link className="button primary" to="/new-agent">
              Register an agent
            </Link>
          )}
        </>
      }
    >
      <Card flush>
        <PaginatedTable
          queryKey={['agents', search]}
          fetchPage={(cursor) =>
            unwrapResponse(
              api.GET('/admin/v1/agents', { params: { query: { q: search, cursor } } }),
            )
          }
          getRowKey={(agent) => agent.slug}
          emptyMessage={
            search
              ? 'No agent matches.'
              : 'No agents yet. An admin can register code, a remote agent, a model or a workflow.'
          }
          columns={[
            { header: 'Agent', renderCell: (agent) => <AgentLink slug={agent.slug} /> },
            {
              header: 'Description',
              renderCell: (agent) => (
                <span className="muted truncate">{agent.description ?? agent.name}</span>
              ),
            },
            { header: 'Kind', renderCell: (agent) => agent.kind },
            {
              header: 'State',
              renderCell: (agent) => <StatusBadge status={getAgentStatusLabel(agent)} />,
            },
            { header: 'Access', renderCell: (agent) => agent.access },
            {
              header: 'Changed',
              renderCell: (agent) => <RelativeTime timestamp={agent.updatedAt} />,
            },
          ]}
        />
      </Card>
    </Page>
  );
}
