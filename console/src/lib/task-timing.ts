import { isTerminal } from '../../../src/protocol/states';
import type { Schemas } from './api';
import { formatDuration } from './format';

/** Returns when the task ended, in epoch milliseconds, or the current time if it has not. */
export function getTaskEndTime({ state, updatedAt }: Schemas['TaskSummary']): number {
  return isTerminal(state) ? Date.parse(updatedAt) : Date.now();
}

export function formatTaskDuration(task: Schemas['TaskSummary']): string {
  return formatDuration(getTaskEndTime(task) - Date.parse(task.createdAt));
}
