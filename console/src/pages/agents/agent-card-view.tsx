import { Collapsible } from '../../components/collapsible';
import { JsonView } from '../../components/json-view';
import type { AgentCard } from '../../hooks/use-agent-card';

export function AgentCardView({ agentCard }: { agentCard: AgentCard }) {
  return (
    <>
      <p>
        <strong>{agentCard.name}</strong>
        <br />
        {agentCard.description}
      </p>
      {agentCard.skills.map(({ id, name, description, examples = [] }) => (
        <article key={id} className="card-item">
          <header>Skill: {name}</header>
          <p className="pre-wrap">{description}</p>
          {examples.map((example) => (
            <q key={example} className="muted">
              {example}
            </q>
          ))}
        </article>
      ))}
      <Collapsible summary="As JSON">
        <JsonView value={agentCard} />
      </Collapsible>
    </>
  );
}
