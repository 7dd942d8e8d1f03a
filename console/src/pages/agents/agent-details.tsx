import { Link } from 'react-router';
import { Card } from '../../components/card';
import { CopyButton } from '../../components/copy-button';
import { DescriptionList } from '../../components/description-list';
import { ErrorAlert } from '../../components/error-alert';
import { QueryBoundary } from '../../components/query-boundary';
import { RelativeTime } from '../../components/relative-time';
import { TruncatedText } from '../../components/truncated-text';
import { WorkflowGraph } from '../../components/workflow-graph';
import { useAgentCard } from '../../hooks/use-agent-card';
import type { Schemas } from '../../lib/api';
import { AgentCardView } from './agent-card-view';
import { CodeDigest } from './code-digest';
import { buildCurlCommand } from './curl-command';
import { RevisionTable } from './revision-table';

export function AgentDetails({ agent }: { agent: Schemas['Agent'] }) {
  const { slug, status } = agent;
  const cardQuery = useAgentCard(slug);
  const exampleText = cardQuery.data?.skills[0]?.examples?.[0] ?? 'Hello';
  const curlCommand = buildCurlCommand(agent.url, exampleText);

  return (
    <div className="detail-layout">
      <div>
        <ErrorAlert
          error={status?.health === 'unhealthy' ? new Error(status.lastError) : undefined}
        />
        <Card title="Card">
          <QueryBoundary query={cardQuery}>
            {(agentCard) => <AgentCardView agentCard={agentCard} />}
          </QueryBoundary>
        </Card>
        {agent.kind === 'workflow' && (
          <Card title="Steps">
            <WorkflowGraph
              steps={agent.config.steps.map((step) => ({ ...step, needs: step.needs ?? [] }))}
            />
          </Card>
        )}
        <Card title="Example request" actions={<CopyButton text={curlCommand} />}>
          <TruncatedText text={curlCommand} />
        </Card>
        <Card title="Revisions" flush>
          <RevisionTable slug={slug} />
        </Card>
      </div>
      <aside>
        <Card title="Details">
          <DescriptionList
            items={{
              Kind: agent.kind,
              Access: agent.access,
              URL: <code>{agent.url}</code>,
              Module: agent.kind === 'module' && <code>{agent.config.module}</code>,
              Code: agent.codeDigest && <CodeDigest digest={agent.codeDigest} />,
              Remote: agent.kind === 'remote' && <code>{agent.config.url ?? 'a pasted card'}</code>,
              Model: agent.kind === 'llm' && <Link to="/models">{agent.config.model}</Link>,
              Checked: status && <RelativeTime timestamp={status.checkedAt} />,
              Concurrency: agent.concurrency ?? 'no limit',
              Attempts: agent.attempts,
            }}
          />
        </Card>
      </aside>
    </div>
  );
}
