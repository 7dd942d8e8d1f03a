import type { State } from '../protocol/states.js';
import type { RequeueOptions } from '../scheduling/task-lease.repository.js';

/** The result of a run. `lost` and `requeue` are also values of the span attribute `baton.outcome`. */
export type RunOutcome =
  /** The task is in a terminal state, or suspended until its caller answers. */
  | { kind: 'turn-ended'; state: State }
  /** The task was canceled, or another worker has its lease or will acquire it after it expires. */
  | { kind: 'lost' }
  /** The task must run again. */
  | ({ kind: 'requeue' } & RequeueOptions);
