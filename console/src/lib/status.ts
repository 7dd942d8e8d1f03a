import { isTerminalOrInterrupted, formatState, type State } from '../../../src/protocol/states';
import type { Schemas } from './api';

/** A semantic color. The CSS class `tone-<name>` assigns it to the `--tone` property. */
export type Tone = 'success' | 'danger' | 'info' | 'warning' | 'neutral';

const STATUSES_BY_TONE: [Tone, string[]][] = [
  ['success', ['completed', 'healthy', 'enabled', 'done', 'up', 'delivered']],
  ['danger', ['failed', 'unhealthy', 'dead', 'down', 'crashed', 'load-failed']],
  ['info', ['working', 'started', 'active']],
  ['warning', ['input-required', 'auth-required', 'retrying', 'rejected']],
];

/** Returns the CSS class that colors a status label. Unknown statuses are neutral. */
export function getStatusClassName(status: string): `tone-${Tone}` {
  const tone = STATUSES_BY_TONE.find(([, statuses]) => statuses.includes(status))?.[0];
  return `tone-${tone ?? 'neutral'}`;
}

export interface TaskStatusFields {
  state: State;
  queued?: boolean;
}

/**
 * Labels an active task by `queued` and not by `state`, because a task that a worker has claimed
 * stays `submitted` until its agent emits a status.
 */
export function getTaskStatusLabel({ state, queued }: TaskStatusFields): string {
  if (isTerminalOrInterrupted(state)) return formatState(state);
  return queued ? 'queued' : 'working';
}

export function getAgentStatusLabel({ enabled, status }: Schemas['Agent']): string {
  return enabled ? (status?.health ?? 'enabled') : 'disabled';
}
