import { Link } from 'react-router';
import { AgentLink } from '../../components/agent-link';
import { DescriptionList } from '../../components/description-list';
import { TaskLink } from '../../components/task-link';
import type { Schemas } from '../../lib/api';
import { formatCost, formatNumber } from '../../lib/format';
import { formatTaskDuration } from '../../lib/task-timing';

interface TaskPropertiesProps {
  timeline: Schemas['TaskTimeline'];
  /** The model usage of the task itself. */
  ownUsage?: Schemas['Usage'];
  /** The model usage of the task and its descendants. */
  totalUsage?: Schemas['Usage'];
}

function formatTokens({ inputTokens, outputTokens }: Schemas['Usage']): string {
  return `${formatNumber(inputTokens)} in, ${formatNumber(outputTokens)} out`;
}

export function TaskProperties({ timeline, ownUsage, totalUsage }: TaskPropertiesProps) {
  const { id, agent, revision, client, clientName, contextId, parentId, requestId, traceId } =
    timeline;
  const hasUsage = totalUsage && totalUsage.inputTokens > 0;
  const showOwnUsage =
    hasUsage &&
    ownUsage &&
    ownUsage.inputTokens > 0 &&
    ownUsage.inputTokens < totalUsage.inputTokens;

  return (
    <DescriptionList
      items={{
        Agent: (
          <>
            <AgentLink slug={agent} /> <span className="muted">revision {revision}</span>
          </>
        ),
        Client: (
          <Link to={`/tasks?client=${encodeURIComponent(client)}`}>{clientName ?? client}</Link>
        ),
        Parent: parentId && <TaskLink id={parentId} />,
        'Retry of': timeline.retryOf && <TaskLink id={timeline.retryOf} />,
        'Retried as': timeline.retriedAs && <TaskLink id={timeline.retriedAs} />,
        Created: new Date(timeline.createdAt).toLocaleString(),
        Time: formatTaskDuration(timeline),
        Tokens: hasUsage && formatTokens(totalUsage),
        'Own tokens': showOwnUsage && formatTokens(ownUsage),
        Cost: hasUsage && totalUsage.cost !== null && formatCost(totalUsage.cost),
        Id: <code>{id}</code>,
        Context: (
          <Link to={`/tasks?contextId=${encodeURIComponent(contextId)}`}>
            <code>{contextId}</code>
          </Link>
        ),
        Request: requestId && <code>{requestId}</code>,
        Trace: traceId && <code>{traceId}</code>,
      }}
    />
  );
}
