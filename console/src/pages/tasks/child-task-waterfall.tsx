import { Link } from 'react-router';
import type { Schemas } from '../../lib/api';
import { getStatusClassName, getTaskStatusLabel } from '../../lib/status';
import { formatTaskDuration, getTaskEndTime } from '../../lib/task-timing';

/** The server's limit on the number of descendants in a timeline. */
const MAX_DESCENDANTS = 500;

interface WaterfallRow {
  task: Schemas['TaskSummary'];
  depth: number;
}

/** Lists the descendants of `parentId` in depth-first order. */
function flattenTree(tasks: Schemas['TaskSummary'][], parentId: string, depth = 0): WaterfallRow[] {
  return tasks
    .filter((task) => task.parentId === parentId)
    .flatMap((task) => [{ task, depth }, ...flattenTree(tasks, task.id, depth + 1)]);
}

/** Draws each descendant as a bar on a time axis that starts when the root task was created. */
export function ChildTaskWaterfall({ timeline }: { timeline: Schemas['TaskTimeline'] }) {
  const { descendants } = timeline;
  const rootStartTime = Date.parse(timeline.createdAt);
  const totalMs = Math.max(
    1,
    ...[timeline, ...descendants].map((task) => getTaskEndTime(task) - rootStartTime),
  );
  const toPercentage = (ms: number) => `${(100 * Math.max(0, ms)) / totalMs}%`;

  return (
    <>
      <ul className="waterfall">
        {flattenTree(descendants, timeline.id).map(({ task, depth }) => {
          const startTime = Date.parse(task.createdAt);
          const status = getTaskStatusLabel(task);
          return (
            <li key={task.id}>
              <span className="truncate" style={{ paddingLeft: `${depth}rem` }}>
                <Link to={`/tasks/${task.id}`}>{task.callName ?? task.agent}</Link>{' '}
                {task.callName && <small className="muted">{task.agent}</small>}
              </span>
              <span className="waterfall-track">
                <span
                  role="img"
                  aria-label={status}
                  title={status}
                  className={getStatusClassName(status)}
                  style={{
                    left: toPercentage(startTime - rootStartTime),
                    width: toPercentage(getTaskEndTime(task) - startTime),
                  }}
                />
              </span>
              <small className="muted">
                {status === 'completed' ? formatTaskDuration(task) : status}
              </small>
            </li>
          );
        })}
      </ul>
      {descendants.length >= MAX_DESCENDANTS && (
        <Link to={`/tasks?parentId=${timeline.id}`}>
          These are the first {MAX_DESCENDANTS}. List all its children
        </Link>
      )}
    </>
  );
}
