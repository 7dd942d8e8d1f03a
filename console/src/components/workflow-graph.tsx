import { Link } from 'react-router';
import { isTerminal } from '../../../src/protocol/states';
import type { Message } from '../../../src/protocol/types';
import type { Schemas } from '../lib/api';
import { formatDuration } from '../lib/format';
import { getStatusClassName, getTaskStatusLabel } from '../lib/status';
import {
  buildEdgePath,
  computeWorkflowLayout,
  NODE_HEIGHT,
  NODE_WIDTH,
} from '../lib/workflow-layout';

type WorkflowStep = NonNullable<Schemas['TaskTimeline']['steps']>[number];

/** The `stage` metadata of a workflow's progress message. */
interface StepProgress {
  id: string;
  state: string;
  ms?: number;
  /** Set if a retry reused this step's result from an earlier task. */
  keptFrom?: string;
}

interface WorkflowGraphProps {
  steps: WorkflowStep[];
  /** The task whose progress to display. Without it, the graph shows only the definition. */
  timeline?: Schemas['TaskTimeline'];
  /** That task's messages. */
  history?: Message[];
}

/** Returns each step's latest progress, ignoring messages forwarded from child tasks (`via`). */
function collectStepProgress(history: Message[]): Map<string, StepProgress> {
  return new Map(
    history
      .filter(({ role, metadata }) => role === 'ROLE_AGENT' && metadata?.stage && !metadata.via)
      .map(({ metadata }) => metadata?.stage as StepProgress)
      .map((progress) => [progress.id, progress]),
  );
}

export function WorkflowGraph({ steps, timeline, history = [] }: WorkflowGraphProps) {
  const { positions, width, height } = computeWorkflowLayout(steps);
  const getPosition = (stepId: string) => positions.get(stepId) ?? { x: 0, y: 0 };
  const progressByStepId = collectStepProgress(history);
  const childTaskByStepId = new Map(
    timeline?.descendants
      .filter(({ parentId }) => parentId === timeline.id)
      .map((task) => [task.callName, task]),
  );

  function getStepStatus({ id, agent }: WorkflowStep): string {
    if (!timeline) return '';
    const state = progressByStepId.get(id)?.state;
    const hasWorkflowEnded = isTerminal(timeline.state);
    if (state !== 'started') return state ?? (hasWorkflowEnded ? 'not run' : 'pending');
    const childTask = childTaskByStepId.get(id);
    if (childTask) return getTaskStatusLabel(childTask);
    if (hasWorkflowEnded) return 'canceled';
    // A step without an agent is an approval.
    return agent ? 'working' : 'input-required';
  }

  function getStepUrl({ id, agent }: WorkflowStep): string | undefined {
    const childTask = childTaskByStepId.get(id);
    if (childTask) return `/tasks/${childTask.id}`;
    return !timeline && agent ? `/agents/${agent}` : undefined;
  }

  function renderNode(step: WorkflowStep) {
    const { id, agent = 'approval' } = step;
    const { x, y } = getPosition(id);
    const status = getStepStatus(step);
    const url = getStepUrl(step);
    const progress = progressByStepId.get(id);
    const completionLabel = progress?.keptFrom ? 'reused' : formatDuration(progress?.ms);
    const caption = status === 'completed' ? completionLabel : status;
    return (
      <div
        key={id}
        role="group"
        aria-label={`${id} ${status}`.trim()}
        className={`graph-node ${getStatusClassName(status)}`}
        style={{ left: x, top: y, width: NODE_WIDTH, height: NODE_HEIGHT }}
      >
        <strong className="truncate">{url ? <Link to={url}>{id}</Link> : id}</strong>
        <small className="truncate" title={agent}>
          {caption && `${caption} · `}
          {agent}
        </small>
      </div>
    );
  }

  return (
    <div className="scroll-x graph-viewport" tabIndex={0}>
      <div className="graph" style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          {steps.flatMap(({ id, needs }) =>
            needs.map((dependencyId) => (
              <path
                key={`${dependencyId} ${id}`}
                d={buildEdgePath(getPosition(dependencyId), getPosition(id))}
              />
            )),
          )}
        </svg>
        {steps.map(renderNode)}
      </div>
    </div>
  );
}
