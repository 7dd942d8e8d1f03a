import { useQuery } from '@tanstack/react-query';
import type { Task } from '../../../../src/protocol/types';
import { Card } from '../../components/card';
import { Collapsible } from '../../components/collapsible';
import { QueryBoundary } from '../../components/query-boundary';
import { WebhookTable } from '../../components/webhook-table';
import { WorkflowGraph } from '../../components/workflow-graph';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { ArtifactsCard } from './artifacts-card';
import { ChildTaskWaterfall } from './child-task-waterfall';
import { MessagesCard } from './messages-card';
import { StatusBanner } from './status-banner';
import { StepResults } from './step-results';
import { TaskHistory } from './task-history';
import { TaskProperties } from './task-properties';
import { ToolCallsCard } from './tool-calls-card';

const STALE_REFETCH_INTERVAL_MS = 100;

export function TaskDetails({ timeline }: { timeline: Schemas['TaskTimeline'] }) {
  const { id, state, steps, descendants } = timeline;
  // The full task can be large, so it is refetched only while the timeline has more events than it.
  // Using an interval, and not the event count in the query key, prevents concurrent requests.
  const taskQuery = useQuery({
    queryKey: ['task', id],
    queryFn: () => unwrapResponse(api.GET('/admin/v1/tasks/{id}', { params: { path: { id } } })),
    refetchInterval: ({ state: { data } }) =>
      data && data.events < timeline.events ? STALE_REFETCH_INTERVAL_MS : false,
  });
  const task = taskQuery.data?.task as Task | undefined;

  return (
    <div className="detail-layout">
      <div>
        {task && <StatusBanner status={task.status} />}
        {steps && (
          <Card title="Workflow">
            <WorkflowGraph timeline={timeline} steps={steps} history={task?.history} />
          </Card>
        )}
        {descendants.length > 0 && (
          <Card title="Child tasks">
            <ChildTaskWaterfall timeline={timeline} />
          </Card>
        )}
        <QueryBoundary query={taskQuery}>
          {() =>
            task && (
              <>
                <ArtifactsCard task={task} />
                <ToolCallsCard task={task} />
                <MessagesCard task={task} />
              </>
            )
          }
        </QueryBoundary>
        <Card title="Webhooks" flush>
          <WebhookTable taskId={id} />
        </Card>
        <Card>
          <Collapsible summary="Recorded step results">
            <StepResults taskId={id} refetchKey={state} />
          </Collapsible>
        </Card>
      </div>
      <aside>
        <Card title="Details">
          <TaskProperties
            timeline={timeline}
            ownUsage={taskQuery.data?.usage?.own}
            totalUsage={taskQuery.data?.usage?.total}
          />
        </Card>
        <Card title="History">
          <TaskHistory timeline={timeline} />
        </Card>
      </aside>
    </div>
  );
}
