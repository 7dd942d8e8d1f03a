import { isDataPart, isFilePart } from '../../protocol/parts.js';
import type { Part } from '../../protocol/types.js';
import { type CompiledStep, INPUT_NAME } from './compile-workflow.js';
import { getOutputParts, type StepOutcome, toItemPart, toTemplateView } from './step-outcome.js';

/** The caller's message, in the form of a completed step. */
export interface WorkflowInput {
  outcome: StepOutcome;
  view: object;
}

/** The data that one step can read, once all steps in its `needs` have finished. */
export class StepInput {
  /** The variables of the step's templates and expressions. */
  readonly scope: object;

  constructor(
    private readonly step: CompiledStep,
    private readonly workflowInput: WorkflowInput,
    private readonly outcomes: ReadonlyMap<string, StepOutcome>,
  ) {
    const steps = Object.fromEntries(
      step.referencedStepIds.map((id) => [id, toTemplateView(this.getOutcome(id))]),
    );
    this.scope = { input: workflowInput.view, steps };
  }

  /** A step is skipped if all its dependencies were skipped, or if its `when` is false. */
  shouldSkip(): boolean {
    const { needs, when } = this.step;
    if (needs.length > 0 && needs.every((id) => this.getOutcome(id).state === 'skipped'))
      return true;
    return when !== undefined && !when.isTruthy(this.scope);
  }

  /**
   * Builds the step's message from the first of these that applies: its `input` template, the
   * `forEach` item, the output of its dependencies, and the caller's message.
   */
  buildMessage(loop?: { item: unknown; index: number }): Part[] {
    const { input, attach = [], needs } = this.step;
    if (input) {
      const attachments = attach
        .map((id) => (id === INPUT_NAME ? this.workflowInput.outcome : this.getOutcome(id)))
        .flatMap(getOutputParts)
        .filter((part) => isDataPart(part) || isFilePart(part));
      return [{ text: input.render({ ...this.scope, ...loop }) }, ...attachments];
    }
    if (loop) return [toItemPart(loop.item)];
    const outcomes = needs.map((id) => this.getOutcome(id));
    const parts = outcomes.flatMap(getOutputParts);
    if (parts.length > 0) return parts;
    const hasCompletedDependency = outcomes.some(({ state }) => state === 'completed');
    return hasCompletedDependency ? [{ text: '' }] : getOutputParts(this.workflowInput.outcome);
  }

  private getOutcome(stepId: string): StepOutcome {
    return this.outcomes.get(stepId) ?? { state: 'skipped' };
  }
}
