import type { Message, Task } from '../../../../src/protocol/types';
import { Card } from '../../components/card';
import { Collapsible } from '../../components/collapsible';
import { JsonView } from '../../components/json-view';
import { StatusBadge } from '../../components/status-badge';
import { formatDuration } from '../../lib/format';
import { StepResults } from './step-results';

/** The `tool` metadata of an LLM agent's progress message. */
interface ToolCall {
  id: string;
  name: string;
  state: string;
  input?: unknown;
  ms?: number;
}

/** Merges the updates of each call, ignoring messages forwarded from child tasks (`via`). */
function collectToolCalls(history: Message[]): ToolCall[] {
  const callsById = new Map<string, ToolCall>();
  for (const { role, metadata } of history) {
    if (role !== 'ROLE_AGENT' || !metadata?.tool || metadata.via) continue;
    const update = metadata.tool as ToolCall;
    callsById.set(update.id, { ...callsById.get(update.id), ...update });
  }
  return [...callsById.values()];
}

export function ToolCallsCard({ task }: { task: Task }) {
  const toolCalls = collectToolCalls(task.history ?? []);
  if (toolCalls.length === 0) return null;

  return (
    <Card title="Tool calls">
      {toolCalls.map(({ id, name, state, input, ms }) => (
        <Collapsible
          key={id}
          summary={
            <>
              <code>{name}</code> <StatusBadge status={state} />{' '}
              {ms !== undefined && <small className="muted">{formatDuration(ms)}</small>}
            </>
          }
        >
          <JsonView value={input ?? {}} />
          <StepResults taskId={task.id} refetchKey={state} stepKey={`/step:call ${id}#0`} />
        </Collapsible>
      ))}
    </Card>
  );
}
