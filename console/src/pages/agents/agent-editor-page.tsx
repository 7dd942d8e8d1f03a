import { useState } from 'react';
import { useParams } from 'react-router';
import type { FormValues } from '../../components/form/types';
import { Page } from '../../components/page';
import { QueryBoundary } from '../../components/query-boundary';
import { useAgent } from '../../hooks/use-agent';
import type { Schemas } from '../../lib/api';
import { AGENT_KINDS, type AgentKind } from './agent-fields';
import { AgentForm } from './agent-form';

/**
 * Omits runtime state. In particular, saving the form must not revert `enabled` if it was toggled
 * while the form was open.
 */
function toFormValues(agent: Schemas['Agent']): FormValues {
  return { ...agent, enabled: undefined, imported: undefined, status: undefined };
}

/** Edits the agent in the `slug` route parameter, or registers a new one if there is none. */
export function AgentEditorPage() {
  const { slug } = useParams();
  const agentQuery = useAgent(slug, 'edit');
  const [selectedKind, setSelectedKind] = useState<AgentKind>('llm');

  if (slug)
    return (
      <Page title={`Edit ${slug}`} backLink={{ label: slug, to: `/agents/${slug}` }}>
        <QueryBoundary query={agentQuery}>
          {(agent) => (
            <AgentForm kind={agent.kind} initialValues={toFormValues(agent)} slug={slug} />
          )}
        </QueryBoundary>
      </Page>
    );

  return (
    <Page title="Register an agent" backLink={{ label: 'Agents', to: '/agents' }}>
      <div className="kind-picker" role="radiogroup" aria-label="Kind">
        {Object.entries(AGENT_KINDS).map(([kind, { title, description }]) => (
          <label key={kind} className="card">
            <input
              type="radio"
              name="kind"
              checked={kind === selectedKind}
              onChange={() => setSelectedKind(kind as AgentKind)}
            />
            <strong>{title}</strong>
            <small className="muted">{description}</small>
          </label>
        ))}
      </div>
      <AgentForm
        key={selectedKind}
        kind={selectedKind}
        initialValues={{
          kind: selectedKind,
          access: 'private',
          config: selectedKind === 'workflow' ? { steps: [{}] } : undefined,
        }}
      />
    </Page>
  );
}
