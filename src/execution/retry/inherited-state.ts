import { listAnsweredQuestions } from '../../tasks/questions.js';
import type { InheritedState } from '../../tasks/sql/inherit-state.sql.js';
import type { StepRecord } from '../../tasks/step-record.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import type { ChunkEvent } from '../../tasks/task-event.js';
import {
  buildFailurePositionKey,
  buildOutcomeKey,
  buildStartErrorKey,
  getOperationKind,
  getScopeKey,
  hasTurnSuffix,
  isCallOutcomeKey,
  isMemoKey,
  iterateKeyAndAncestors,
} from '../journal/journal-keys.js';
import { Journal } from '../journal/journal.js';
import { isFinishedWork } from '../journal/record-index.js';

/** A task that has failed, or was rejected or canceled, with everything that it recorded. */
export interface PreviousTry {
  task: Pick<StoredTask, 'events'>;
  /** In commit order. */
  records: StepRecord[];
}

/** The epoch of inherited records and chunks. No run has it. */
const INHERITED_EPOCH = 0;

/**
 * Selects what a retry starts with, so that it repeats no finished work and takes the same path to
 * it. Everything after the last finished step runs again. Child tasks are not copied: each call
 * looks up its counterpart in the previous try.
 *
 * @param onlySteps See `AgentKind.inheritsOnlySteps`.
 */
export function selectInheritedState(previous: PreviousTry, onlySteps: boolean): InheritedState {
  const { task, records } = previous;
  const answeredQuestions = listAnsweredQuestions(task.events);
  const journal = new Journal(records);
  // The memos of a turn that no `ask` started describe a message that the retry has not received.
  const inheritsMemos =
    !onlySteps && answeredQuestions.every((_, index) => index === 0 || journal.isAnswerTurn(index));

  const steps: StepRecord[] = [];
  const inheritedKeys = new Set<string>();
  const expiredKeys = new Set<string>();
  /** The scopes in which work was inherited that came after the current record. */
  const advancedScopes = new Set<string>();
  const selectRecord = (record: StepRecord): StepRecord | undefined => {
    const { key, epoch } = record;
    if ('expired' in record) return record;
    if (inheritedKeys.has(key) || (hasTurnSuffix(key) && !isCallOutcomeKey(key))) return undefined;
    if (isMemoKey(key)) return inheritsMemos ? record : undefined;
    if (isFinishedWork(record) || 'answer' in record) return record;
    const hasLaterWork = advancedScopes.has(getScopeKey(key));
    if ('error' in record)
      return (record.canExpire ? !expiredKeys.has(key) : hasLaterWork) ? record : undefined;
    if (key === buildFailurePositionKey(getScopeKey(key))) return record;
    // The failure of a call that started no child needs its cause too.
    if (key === buildStartErrorKey(getScopeKey(key)))
      return inheritedKeys.has(buildOutcomeKey(getScopeKey(key))) ? record : undefined;
    // The retry of a child inherits the answers to its own questions.
    if (!('answeredInTurn' in record) || getOperationKind(getScopeKey(key)) === 'call')
      return undefined;
    const answered = answeredQuestions[record.answeredInTurn];
    return answered && hasLaterWork ? { key, epoch, ...answered } : undefined;
  };

  for (const record of records.toReversed()) {
    const inherited = selectRecord(record);
    if (!inherited) continue;
    steps.push({ ...inherited, epoch: INHERITED_EPOCH });
    inheritedKeys.add(record.key);
    if ('expired' in record) for (const key of record.expired) expiredKeys.add(key);
    if (!isFinishedWork(record) && !('answer' in inherited)) continue;
    advancedScopes.add('');
    for (const key of iterateKeyAndAncestors(record.key)) advancedScopes.add(key);
  }
  steps.reverse();
  return { steps, chunks: onlySteps ? [] : selectChunks(previous, journal, steps) };
}

/** Finds a finished step that contains an answered question, which a replay would not reach. */
export function findAnsweredStep(steps: StepRecord[]): string | undefined {
  const finishedKeys = new Set(steps.filter(isFinishedWork).map(({ key }) => key));
  return steps
    .filter((record) => 'answer' in record)
    .flatMap(({ key }) => [...iterateKeyAndAncestors(key)])
    .find((key) => finishedKeys.has(key));
}

/** Selects the chunks that the inherited steps emitted, because those steps will not run again. */
function selectChunks(
  { task, records }: PreviousTry,
  journal: Journal,
  steps: StepRecord[],
): ChunkEvent[] {
  const inheritedKeys = new Set(steps.map(({ key }) => key));
  // A step that a question interrupted has emitted some of its chunks in the run that asked.
  const suspendedEpochs = new Set(
    records.filter((record) => 'answeredInTurn' in record).map(({ epoch }) => epoch),
  );
  const isInherited = (chunk: ChunkEvent) =>
    iterateKeyAndAncestors(chunk.by?.step).some((key) => inheritedKeys.has(key)) &&
    (journal.isChunkRetained(chunk) || suspendedEpochs.has(chunk.by?.epoch ?? NaN));

  const chunks: ChunkEvent[] = [];
  /** The artifacts that a later inherited chunk appends to. */
  const continuedIds = new Set<string>();
  for (const event of task.events.toReversed()) {
    if (event.type !== 'chunk') continue;
    const { artifactId } = event.artifact;
    const origin =
      event.by && isInherited(event) ? { ...event.by, epoch: INHERITED_EPOCH } : undefined;
    // Other chunks only mark positions. As after a crash, the retry's first run supersedes them.
    if (origin ?? continuedIds.has(artifactId)) chunks.push({ ...event, by: origin });
    if (!event.append) continuedIds.delete(artifactId);
    else if (origin) continuedIds.add(artifactId);
  }
  return chunks.reverse();
}
