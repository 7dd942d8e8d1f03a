import { ConflictError, NotFoundError } from '../common/errors.js';
import { formatState, type State } from '../protocol/states.js';

export function createTaskNotFoundError(taskId: string): NotFoundError {
  return new NotFoundError('task-not-found', `Task not found: ${taskId}`);
}

export function createTaskNotCancelableError(task: { id: string; state: State }): ConflictError {
  return new ConflictError(
    'task-not-cancelable',
    `Task ${task.id} is already ${formatState(task.state)}.`,
  );
}
