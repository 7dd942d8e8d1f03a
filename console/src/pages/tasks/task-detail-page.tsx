import { useQuery } from '@tanstack/react-query';
import { useParams } from 'react-router';
import { isTerminal, State } from '../../../../src/protocol/states';
import { ActionButton } from '../../components/action-button';
import { Page } from '../../components/page';
import { QueryBoundary } from '../../components/query-boundary';
import { TaskStatusBadge } from '../../components/task-status-badge';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { formatShortId } from '../../lib/format';
import { RetryAction } from './retry-action';
import { TaskDetails } from './task-details';

const POLL_INTERVAL_MS = 1000;

function hasUnfinishedTasks(timeline: Schemas['TaskTimeline']): boolean {
  return [timeline, ...timeline.descendants].some(({ state }) => !isTerminal(state));
}

export function TaskDetailPage() {
  const { id = '' } = useParams();
  const params = { path: { id } };
  const timelineQuery = useQuery({
    queryKey: ['timeline', id],
    queryFn: () => unwrapResponse(api.GET('/admin/v1/tasks/{id}/timeline', { params })),
    refetchInterval: ({ state: { data } }) =>
      data && hasUnfinishedTasks(data) ? POLL_INTERVAL_MS : false,
  });
  const task = timelineQuery.data;

  const actions = task && (
    <>
      {!isTerminal(task.state) && (
        <ActionButton
          label="Cancel task"
          confirmMessage="Its agent and its children are stopped. This cannot be undone."
          action={() => unwrapResponse(api.POST('/admin/v1/tasks/{id}/cancel', { params }))}
        />
      )}
      {isTerminal(task.state) && task.state !== State.completed && (
        <RetryAction key={id} task={task} />
      )}
    </>
  );

  return (
    <Page
      title={`Task ${formatShortId(id)}`}
      backLink={{ label: 'Tasks', to: '/tasks' }}
      badge={task && <TaskStatusBadge task={task} />}
      actions={actions}
    >
      <QueryBoundary query={timelineQuery}>
        {(timeline) => <TaskDetails key={id} timeline={timeline} />}
      </QueryBoundary>
    </Page>
  );
}
