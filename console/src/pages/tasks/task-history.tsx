import { formatState } from '../../../../src/protocol/states';
import { JOB_DASHBOARD_URL, type Schemas } from '../../lib/api';
import { formatDuration, formatTimeOfDay } from '../../lib/format';
import { getStatusClassName } from '../../lib/status';

/** An element of the API's `handovers`: a worker acquired or lost the task's lease. */
type LeaseEvent = Schemas['TaskTimeline']['handovers'][number];

interface HistoryEntry {
  timestamp: string;
  /** The task's new state, or the kind of `leaseEvent`. */
  status: string;
  leaseEvent?: LeaseEvent;
  /** The consecutive load failures that this entry stands for, oldest first. */
  loadFailures?: LeaseEvent[];
  /** The attempt number after this entry, starting at 1 in each turn. */
  attempt: number;
}

const MAX_LOAD_FAILURE_REASONS = 3;

const LEASE_EVENT_TITLES: Record<LeaseEvent['kind'], string> = {
  claimed: 'Claimed from the queue',
  failed: 'The attempt failed',
  crashed: 'Its worker crashed or stalled',
  postponed: 'Postponed',
  'handed-over': 'Requeued',
  'load-failed': 'The agent failed to load',
};

/** Merges state transitions and lease events in chronological order. */
function buildHistoryEntries({ transitions, handovers }: Schemas['TaskTimeline']): HistoryEntry[] {
  const entries: Omit<HistoryEntry, 'attempt'>[] = [
    ...transitions.map(({ state, timestamp }) => ({ timestamp, status: formatState(state) })),
    ...handovers.map((event) => ({ timestamp: event.at, status: event.kind, leaseEvent: event })),
  ];
  entries.sort((a, b) => a.timestamp.localeCompare(b.timestamp));

  let attempt = 1;
  return entries.map((entry) => {
    if (entry.leaseEvent?.kind === 'failed' || entry.leaseEvent?.kind === 'crashed') attempt++;
    else if (entry.status.endsWith('-required')) attempt = 1;
    return { ...entry, attempt };
  });
}

/** Replaces consecutive load failures, and the claims between them, with one entry for the last. */
function mergeLoadFailures(entries: HistoryEntry[]): HistoryEntry[] {
  const merged: HistoryEntry[] = [];
  for (const entry of entries) {
    if (entry.leaseEvent?.kind !== 'load-failed') {
      merged.push(entry);
      continue;
    }
    const earlierFailures = merged.at(-1)?.status === 'claimed' && merged.at(-2)?.loadFailures;
    if (earlierFailures) merged.splice(-2);
    merged.push({ ...entry, loadFailures: [...(earlierFailures || []), entry.leaseEvent] });
  }
  return merged;
}

/** Lists the most recent distinct reasons, because workers can fail for different ones. */
function listReasons(leaseEvent?: LeaseEvent, loadFailures?: LeaseEvent[]): string[] {
  if (!loadFailures) return leaseEvent?.reason ? [leaseEvent.reason] : [];
  const eventsByReason = Map.groupBy(loadFailures.toReversed(), ({ reason }) => reason);
  return [...eventsByReason]
    .slice(0, MAX_LOAD_FAILURE_REASONS)
    .map(([reason, [lastEvent]]) => [lastEvent?.node, reason].filter(Boolean).join(': '));
}

export function TaskHistory({ timeline }: { timeline: Schemas['TaskTimeline'] }) {
  const { transitions, handovers, queued } = timeline;
  const entries = mergeLoadFailures(buildHistoryEntries(timeline));
  const startTime = Date.parse(entries[0]?.timestamp ?? '');
  const hasNoJob = !queued && handovers.length === 0 && transitions.length > 1;

  return (
    <>
      <ol className="task-history">
        {entries.map(({ timestamp, status, leaseEvent, loadFailures, attempt }, index) => (
          <li key={index} className={getStatusClassName(status)}>
            <span>
              <strong>{leaseEvent ? LEASE_EVENT_TITLES[leaseEvent.kind] : status}</strong>
              {status === 'claimed' && attempt > 1 && `, attempt ${attempt}`}
              {loadFailures && loadFailures.length > 1 && `, ${loadFailures.length} times`}
            </span>
            <time dateTime={timestamp} title={timestamp}>
              {index === 0
                ? formatTimeOfDay(timestamp)
                : `+${formatDuration(Date.parse(timestamp) - startTime)}`}
            </time>
            {listReasons(leaseEvent, loadFailures).map((reason) => (
              <small key={reason}>{reason}</small>
            ))}
            {leaseEvent?.job && (
              <small>
                <a href={`${JOB_DASHBOARD_URL}/queue/${leaseEvent.job}`}>
                  Job {leaseEvent.job.split('/')[1]}
                </a>{' '}
                on {leaseEvent.node}
              </small>
            )}
          </li>
        ))}
      </ol>
      {queued && (
        <small>
          <a href={`${JOB_DASHBOARD_URL}/queue/tasks`}>The task is queued.</a>
        </small>
      )}
      {hasNoJob && (
        <small className="muted">No worker claimed it from the queue, so it has no job.</small>
      )}
    </>
  );
}
