import type * as sdk from '@a2a-js/sdk';
import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { isInterrupted } from '../../protocol/states.js';
import type { RemoteQuestion, RemoteTaskState } from './remote-task-state.js';
import { getRemoteState, getStatusFingerprint } from './remote-task-synchronizer.js';

/** @returns `undefined` unless `status` is interrupted and has a message. */
export function toRemoteQuestion(status: sdk.TaskStatus | undefined): RemoteQuestion | undefined {
  if (!status?.message || !isInterrupted(getRemoteState(status))) return undefined;
  const { messageId, parts } = status.message;
  return { messageId: messageId || undefined, digest: hash('sha256', stringify(parts)) };
}

/** Whether `status` asks another question than the one that was forwarded to the caller. */
export function hasQuestionChanged(
  { question, answered }: RemoteTaskState,
  status: sdk.TaskStatus | undefined,
): boolean {
  const openQuestion = toRemoteQuestion(status);
  // A task store that lags behind its stream still shows the question of the previous turn.
  if (!question || !openQuestion || getStatusFingerprint(status) === answered) return false;
  // Some agents regenerate the message ID for every request, so the content decides.
  return openQuestion.digest !== question.digest;
}
