import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { Card } from '../../components/card';
import { EmptyState } from '../../components/empty-state';
import { Page } from '../../components/page';
import { useSlugs } from '../../hooks/use-slugs';
import { Chat } from './chat';

const MAX_SUGGESTED_AGENTS = 8;

export function PlaygroundPage() {
  const { slug = '' } = useParams();
  const navigate = useNavigate();
  // Incrementing this remounts the chat, which starts a new conversation.
  const [resetCount, setResetCount] = useState(0);
  const registeredSlugs = useSlugs('agents');
  const agentSlugs = [...new Set([...registeredSlugs, slug])].filter(Boolean);

  const actions = (
    <>
      <select
        aria-label="Agent"
        value={slug}
        onChange={(event) => navigate(`/playground/${event.target.value}`)}
      >
        <option value="">Choose an agent</option>
        {agentSlugs.map((agentSlug) => (
          <option key={agentSlug}>{agentSlug}</option>
        ))}
      </select>
      {slug && <button onClick={() => setResetCount(resetCount + 1)}>New conversation</button>}
    </>
  );

  return (
    <Page title="Playground" actions={actions}>
      {slug ? (
        <Chat key={`${slug} ${resetCount}`} slug={slug} />
      ) : (
        <Card>
          <EmptyState>
            {agentSlugs.length > 0
              ? 'Choose an agent to talk to. Messages go through its real A2A endpoint, with your credentials.'
              : 'There is no agent to talk to yet.'}
          </EmptyState>
          <p className="row justify-center">
            {agentSlugs.slice(0, MAX_SUGGESTED_AGENTS).map((agentSlug) => (
              <Link key={agentSlug} className="button" to={`/playground/${agentSlug}`}>
                {agentSlug}
              </Link>
            ))}
          </p>
        </Card>
      )}
    </Page>
  );
}
