import { Link } from 'react-router';
import { formatState, type State, STATES } from '../../../../src/protocol/states';
import { AgentLink } from '../../components/agent-link';
import { Card } from '../../components/card';
import { Page } from '../../components/page';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { SelectFilter, type SelectOption } from '../../components/select-filter';
import { TaskLink } from '../../components/task-link';
import { TaskStatusBadge } from '../../components/task-status-badge';
import { TextFilter } from '../../components/text-filter';
import { useClientNameLookup } from '../../hooks/use-client-name-lookup';
import { useSearchParam } from '../../hooks/use-search-param';
import { useSlugs } from '../../hooks/use-slugs';
import { api, unwrapResponse } from '../../lib/api';
import { formatTaskDuration } from '../../lib/task-timing';

const STATE_OPTIONS: SelectOption[] = [
  ['', 'Any state'],
  ...STATES.map((state): SelectOption => [formatState(state), formatState(state)]),
];

const QUEUE_STATUS_OPTIONS: SelectOption[] = [
  ['', 'Any queue status'],
  ['queued', 'In the queue'],
  ['running', 'On a worker'],
];

const CHILD_TASK_OPTIONS: SelectOption[] = [
  ['', 'With children'],
  ['true', 'Without children'],
];

export function TaskListPage() {
  const filters = {
    agent: useSearchParam('agent')[0],
    state: useSearchParam('state')[0] as State | undefined,
    place: useSearchParam('place')[0] as 'queued' | 'running' | undefined,
    client: useSearchParam('client')[0],
    contextId: useSearchParam('contextId')[0],
    parentId: useSearchParam('parentId')[0],
    roots: useSearchParam('roots')[0],
  };
  const hasFilters = Object.values(filters).some(Boolean);
  const agentSlugs = useSlugs('agents');
  const getClientName = useClientNameLookup();

  return (
    <Page title="Tasks" badge={<span className="live-indicator">Live</span>}>
      <div className="row filters">
        <TextFilter name="agent" label="Agent" suggestions={agentSlugs} />
        <SelectFilter name="state" label="State" options={STATE_OPTIONS} />
        <SelectFilter name="place" label="Queue status" options={QUEUE_STATUS_OPTIONS} />
        <TextFilter name="client" label="Client id" />
        <TextFilter name="contextId" label="Context id" />
        <SelectFilter name="roots" label="Children" options={CHILD_TASK_OPTIONS} />
        {hasFilters && <Link to="/tasks">Clear filters</Link>}
      </div>
      <Card flush>
        <PaginatedTable
          queryKey={['tasks', filters]}
          fetchPage={(cursor) =>
            unwrapResponse(
              api.GET('/admin/v1/tasks', { params: { query: { ...filters, cursor, limit: 25 } } }),
            )
          }
          refetchIntervalMs={2000}
          getRowKey={(task) => task.id}
          emptyMessage={
            hasFilters ? (
              'No task matches these filters.'
            ) : (
              <>
                No tasks yet. <Link to="/playground">Send one from the playground</Link>.
              </>
            )
          }
          columns={[
            { header: 'Task', renderCell: (task) => <TaskLink id={task.id} /> },
            { header: 'Agent', renderCell: (task) => <AgentLink slug={task.agent} /> },
            {
              header: 'State',
              renderCell: (task) => (
                <>
                  <TaskStatusBadge task={task} />{' '}
                  {task.failedAttempts > 0 && (
                    <small className="muted">attempt {task.failedAttempts + 1}</small>
                  )}
                </>
              ),
            },
            {
              header: 'Client',
              renderCell: ({ client }) => (
                <Link to={`/tasks?client=${encodeURIComponent(client)}`}>
                  {getClientName(client)}
                </Link>
              ),
            },
            {
              header: 'Parent',
              renderCell: ({ parentId }) => parentId && <TaskLink id={parentId} />,
            },
            {
              header: 'Created',
              renderCell: (task) => <RelativeTime timestamp={task.createdAt} />,
            },
            { header: 'Time', align: 'right', renderCell: formatTaskDuration },
          ]}
        />
      </Card>
    </Page>
  );
}
