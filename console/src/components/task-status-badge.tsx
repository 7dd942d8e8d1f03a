import { getTaskStatusLabel, type TaskStatusFields } from '../lib/status';
import { StatusBadge } from './status-badge';

export function TaskStatusBadge({ task }: { task: TaskStatusFields }) {
  return <StatusBadge status={getTaskStatusLabel(task)} />;
}
