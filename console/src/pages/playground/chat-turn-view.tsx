import { isTerminalOrInterrupted, State } from '../../../../src/protocol/states';
import { ErrorAlert } from '../../components/error-alert';
import { PartList } from '../../components/part-list';
import { TaskLink } from '../../components/task-link';
import { TaskStatusBadge } from '../../components/task-status-badge';
import type { ChatTurn } from './conversation';

export function ChatTurnView({ turn }: { turn: ChatTurn }) {
  const { userParts, taskId, status, artifacts, error, isPending } = turn;
  const hasFinalStatus = status && isTerminalOrInterrupted(status.state);
  const statusParts = status?.message?.parts;
  return (
    <>
      <div className="chat-bubble from-user">
        <PartList parts={userParts} plainText />
      </div>
      <div className="chat-bubble">
        {[...artifacts.values()].map(({ artifactId, parts }) => (
          <PartList key={artifactId} parts={parts} />
        ))}
        <ErrorAlert error={error} />
        {hasFinalStatus && statusParts && (
          <PartList parts={statusParts} plainText={status.state === State.failed} />
        )}
        <footer className="row">
          {status && <TaskStatusBadge task={status} />}
          {isPending && !hasFinalStatus && (
            <small className="muted truncate">
              {statusParts?.map((part) => part.text).join(' ') ?? '…'}
            </small>
          )}
          {taskId && (
            <small>
              Task <TaskLink id={taskId} />
            </small>
          )}
        </footer>
      </div>
    </>
  );
}
