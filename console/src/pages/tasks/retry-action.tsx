import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { ActionButton } from '../../components/action-button';
import { ErrorAlert } from '../../components/error-alert';
import { FormField } from '../../components/form/form-field';
import { api, type Schemas, unwrapResponse } from '../../lib/api';

/** Offers to retry a task. A task that was retried links to its retry, and a child to its root. */
export function RetryAction({ task }: { task: Schemas['TaskTimeline'] }) {
  if (task.parentId) return <RootTaskLink parentId={task.parentId} />;
  if (!task.retriedAs) return <RetryButton id={task.id} />;
  return (
    <Link className="button" to={`/tasks/${task.retriedAs}`}>
      Open its retry
    </Link>
  );
}

function RetryButton({ id }: { id: string }) {
  const navigate = useNavigate();
  const [fromStart, setFromStart] = useState(false);
  const request = { params: { path: { id } }, body: { fromStart } };

  return (
    <ActionButton
      label="Retry as a new task"
      action={() => unwrapResponse(api.POST('/admin/v1/tasks/{id}/retry', request))}
      onSuccess={(newTask) => navigate(`/tasks/${newTask.id}`)}
    >
      <p>
        The new task gets the same first message, and runs the agent's current revision. A task can
        be retried once.
      </p>
      <p>
        {fromStart
          ? 'Nothing is kept: every step and child task runs again, including those that finished, and every question is asked again.'
          : 'Finished steps, finished child tasks and the answers that led to them are kept. Only the rest runs again.'}
      </p>
      <FormField
        field={{ path: 'fromStart', label: 'Retry from the start', type: 'checkbox' }}
        value={fromStart}
        onChange={(value) => setFromStart(value === true)}
      />
    </ActionButton>
  );
}

async function findRootId(id: string): Promise<string> {
  const { parentId } = await unwrapResponse(
    api.GET('/admin/v1/tasks/{id}/timeline', { params: { path: { id } } }),
  );
  return parentId ? findRootId(parentId) : id;
}

function RootTaskLink({ parentId }: { parentId: string }) {
  const { data: rootId, error } = useQuery({
    queryKey: ['root-task', parentId],
    queryFn: () => findRootId(parentId),
    staleTime: 'static',
  });
  if (!rootId) return <ErrorAlert error={error} />;
  return (
    <Link className="button" to={`/tasks/${rootId}`}>
      Open its root task to retry
    </Link>
  );
}
