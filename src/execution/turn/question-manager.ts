import { logger } from '../../common/logger.js';
import type { Input } from '../../sdk/content.js';
import type { StatusChange } from '../../sdk/turn.js';
import { listAnsweredQuestions } from '../../tasks/questions.js';
import type { AnsweredQuestion, StepRecord } from '../../tasks/step-record.js';
import type { Journal } from '../journal/journal.js';
import { isSameContent } from '../same-content.js';
import { toInput } from './input.js';
import type { TurnHost } from './turn-host.js';

/** Implements `turn.ask`, and asks the questions of child tasks on their behalf. */
export class QuestionManager {
  private answeredQuestions?: AnsweredQuestion[];

  /**
   * @param turnNumber The number of the caller's messages so far.
   * @param listProvisionalRecords Lists the records to commit together with a suspension.
   */
  constructor(
    private readonly host: TurnHost,
    private readonly journal: Journal,
    private readonly turnNumber: number,
    private readonly listProvisionalRecords: () => StepRecord[],
  ) {}

  /**
   * Resolves to the answer that was given to the same question at `key`. Without one, the task is
   * suspended once only questions are outstanding, and the promise never settles: a rejection would
   * run the agent's `catch` and `finally` blocks.
   */
  askQuestion(key: string, question: StatusChange): Promise<Input> {
    const answered = this.toAnsweredQuestion(this.journal.replayRecord(key));
    if (answered) {
      if (isSameContent(question.message?.parts ?? [], answered.question)) {
        return this.deliverAnswer(key, answered);
      }
      const { id: taskId, agent } = this.host.task;
      logger.warn(
        { taskId, agent },
        'A replay reached a question with different content, and asks it anew',
      );
    }
    this.journal.registerQuestion(key, () => this.suspendTask(key, question));
    return new Promise(() => {});
  }

  private deliverAnswer(key: string, { answer }: AnsweredQuestion): Promise<Input> {
    const { journal } = this;
    const used = this.toAnsweredQuestion(journal.records.findUsedAnswer(key));
    if (!used || isSameContent(answer.message.parts, used.answer.message.parts))
      return journal.currentScope.sequencer.deliverResult(
        Promise.resolve(toInput(answer)),
        journal.records.getPosition(key),
      );
    return this.host.failRun(
      'A changed question got a different answer, but finished work was based on the earlier answer. Retry the task and give the earlier answer, or retry it with fromStart.',
    );
  }

  private toAnsweredQuestion(record: StepRecord | undefined): AnsweredQuestion | undefined {
    if (record && 'answer' in record) return record;
    if (!record || !('answeredInTurn' in record)) return undefined;
    this.answeredQuestions ??= listAnsweredQuestions(this.host.task.events);
    return this.answeredQuestions[record.answeredInTurn];
  }

  /** The caller's next message answers `askedKey`. The other pending questions are deferred. */
  private suspendTask(askedKey: string, question: StatusChange): void {
    const { epoch } = this.host.task;
    const questionRecords = this.journal.pendingQuestionKeys.map((key): StepRecord =>
      key === askedKey
        ? { key, epoch, answeredInTurn: this.turnNumber }
        : { key, epoch, deferred: true },
    );
    this.host.finishTurn(question, {
      steps: [...this.listProvisionalRecords(), ...questionRecords],
    });
  }
}
