import { isInterrupted, State } from '../../../../src/protocol/states';
import type { TaskStatus } from '../../../../src/protocol/types';
import { PartList } from '../../components/part-list';

function getBannerTitle(state: State): string | undefined {
  if (isInterrupted(state)) return 'Waiting for the caller';
  if (state === State.failed) return 'Why it failed';
  if (state === State.rejected) return 'Why it was rejected';
  return undefined;
}

/** Highlights the status message of a task that failed, was rejected or needs its caller. */
export function StatusBanner({ status: { state, message } }: { status: TaskStatus }) {
  const title = getBannerTitle(state);
  if (!title || !message) return null;
  return (
    <section
      className={`card status-banner ${isInterrupted(state) ? 'tone-warning' : 'tone-danger'}`}
    >
      <h2>{title}</h2>
      <PartList parts={message.parts} plainText />
    </section>
  );
}
