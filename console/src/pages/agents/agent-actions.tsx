import { Link, useNavigate } from 'react-router';
import { ActionButton } from '../../components/action-button';
import { useIsAdmin } from '../../hooks/use-session';
import { api, type Schemas, unwrapResponse } from '../../lib/api';

export function AgentActions({ agent }: { agent: Schemas['Agent'] }) {
  const { slug, kind, enabled } = agent;
  const navigate = useNavigate();
  const isAdmin = useIsAdmin();
  const params = { path: { slug } };
  const postOperation = (operation: 'enable' | 'disable' | 'refresh') =>
    unwrapResponse(api.POST(`/admin/v1/agents/{slug}/${operation}`, { params }));

  return (
    <>
      <Link className="button" to={`/tasks?agent=${slug}`}>
        Tasks
      </Link>
      {isAdmin && (
        <>
          {kind === 'remote' && (
            <ActionButton label="Check now" action={() => postOperation('refresh')} />
          )}
          <ActionButton
            label={enabled ? 'Disable' : 'Enable'}
            action={() => postOperation(enabled ? 'disable' : 'enable')}
          />
          <ActionButton
            label="Delete"
            confirmMessage="Callers lose their grants immediately, and tasks that wait for input are canceled. Its tasks and revisions are kept."
            action={() => unwrapResponse(api.DELETE('/admin/v1/agents/{slug}', { params }))}
            onSuccess={() => navigate('/agents')}
          />
          <Link className="button" to={`/agents/${slug}/edit`}>
            Edit
          </Link>
        </>
      )}
      <Link className="button primary" to={`/playground/${slug}`}>
        Try it
      </Link>
    </>
  );
}
