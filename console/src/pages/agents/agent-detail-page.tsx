import { useParams } from 'react-router';
import { Page } from '../../components/page';
import { QueryBoundary } from '../../components/query-boundary';
import { StatusBadge } from '../../components/status-badge';
import { useAgent } from '../../hooks/use-agent';
import { getAgentStatusLabel } from '../../lib/status';
import { AgentActions } from './agent-actions';
import { AgentDetails } from './agent-details';

export function AgentDetailPage() {
  const { slug = '' } = useParams();
  const agentQuery = useAgent(slug, 'view');
  return (
    <Page
      title={slug}
      backLink={{ label: 'Agents', to: '/agents' }}
      badge={agentQuery.data && <StatusBadge status={getAgentStatusLabel(agentQuery.data)} />}
      actions={agentQuery.data && <AgentActions agent={agentQuery.data} />}
    >
      <QueryBoundary query={agentQuery}>
        {(agent) => <AgentDetails key={slug} agent={agent} />}
      </QueryBoundary>
    </Page>
  );
}
