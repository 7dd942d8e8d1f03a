import { hash } from 'node:crypto';
import { getErrorMessage } from '../../common/error-utils.js';
import type { FieldViolation } from '../../common/errors.js';
import { createValidationError } from '../../common/validation.js';
import { type DependencyGraph, findCycle, findNonUpstream, sortTopologically } from './graph.js';
import { TEMPLATE_VIEW_FIELDS } from './step-outcome.js';
import { Expression, TextTemplate } from './templates.js';
import type { StepConfig, WorkflowConfig } from './workflow.config.js';

/** The name by which templates and `attach` refer to the caller's message. */
export const INPUT_NAME = 'input';

const AGENT_ONLY_FIELDS = ['forEach', 'parallel', 'timeoutMs', 'retries', 'backoffMs'] as const;

type LiquidField = 'when' | 'forEach' | 'input' | 'approval';
type AddViolation = (field: string, description: string) => void;

export interface CompiledStep extends Omit<StepConfig, LiquidField> {
  when?: Expression;
  forEach?: Expression;
  input?: TextTemplate;
  approval?: TextTemplate;
  /** The steps that its templates and expressions read. */
  referencedStepIds: string[];
  /** Changes when this step or an upstream step changes. A retry reuses results that match it. */
  signature: string;
}

/**
 * Validates a workflow and parses its templates.
 *
 * @param isStored Skips the rules without which the workflow can still run, because an earlier
 *   release may not have had them.
 * @returns The steps in topological order.
 * @throws ValidationError with a violation for each invalid field.
 */
export function compileWorkflow(
  { steps, output }: WorkflowConfig,
  isStored = false,
): CompiledStep[] {
  const graph: DependencyGraph = new Map(steps.map((step) => [step.id, step.needs]));
  const violations: FieldViolation[] = [];
  const addViolation: AddViolation = (field, description) => {
    violations.push({ field: `config.${field}`, description });
  };
  const validateStepIds = (field: string, ids: string[]) => {
    const seenIds = new Set<string>();
    ids.forEach((id, index) => {
      if (!graph.has(id)) addViolation(`${field}[${index}]`, `there is no step "${id}"`);
      else if (seenIds.has(id)) addViolation(`${field}[${index}]`, `"${id}" is listed twice`);
      seenIds.add(id);
    });
  };

  const indexesById = new Map<string, number>();
  steps.forEach((step, index) => {
    if (indexesById.has(step.id))
      addViolation(`steps[${index}].id`, `another step has the ID "${step.id}"`);
    indexesById.set(step.id, index);
    validateStepIds(`steps[${index}].needs`, step.needs);
  });
  validateStepIds('output', output);
  if (violations.length > 0) throw createValidationError(violations);

  const sortedIds = sortTopologically(graph);
  const cycle = findCycle(graph, sortedIds);
  if (cycle[0]) {
    const field = `steps[${indexesById.get(cycle[0])}].needs`;
    addViolation(field, `is a cycle: ${cycle.join(' needs ')}`);
  }

  const compiledSteps = new Map<string, CompiledStep>();
  for (const id of sortedIds) {
    const index = indexesById.get(id) ?? 0;
    const step = steps[index] as StepConfig;
    const addStepViolation: AddViolation = (field, description) =>
      addViolation(`steps[${index}].${field}`, description);
    const addRuleViolation = isStored ? () => {} : addStepViolation;
    const compiledFields = compileStep(step, graph, addRuleViolation, addStepViolation);
    const signature = computeSignature(step, compiledSteps);
    compiledSteps.set(id, { ...step, ...compiledFields, signature });
  }
  if (violations.length > 0) throw createValidationError(violations);
  return [...compiledSteps.values()];
}

/** The signature is part of journal keys, so the hashed values and their order must not change. */
function computeSignature(step: StepConfig, compiledSteps: Map<string, CompiledStep>): string {
  const { id, agent, approval, when, input, attach, forEach, onFailure } = step;
  const upstream = step.needs.map((dependencyId) => compiledSteps.get(dependencyId)?.signature);
  const values = [id, agent, approval, when, input, attach, forEach, onFailure, upstream];
  return hash('sha256', JSON.stringify(values)).slice(0, 12);
}

function compileStep(
  step: StepConfig,
  graph: DependencyGraph,
  addViolation: AddViolation,
  addSyntaxError: AddViolation,
) {
  if (!step.agent === (step.approval === undefined))
    addViolation('agent', 'exactly one of agent and approval must be set');
  for (const field of AGENT_ONLY_FIELDS)
    if (!step.agent && step[field] !== undefined)
      addViolation(field, 'is not allowed in an approval step');
  if (step.attach && step.input === undefined) addViolation('attach', 'requires input to be set');

  const referencedStepIds = new Set<string>();
  const validateUpstream = (field: string, ids: string[]) => {
    for (const id of findNonUpstream(graph, step.id, ids))
      addViolation(
        field,
        graph.has(id)
          ? `the step "${id}" is not upstream; add it to needs`
          : `there is no step "${id}"`,
      );
  };
  function parseField<T extends TextTemplate | Expression>(
    field: LiquidField,
    ParsedType: new (source: string) => T,
  ): T | undefined {
    const source = step[field];
    if (source === undefined) return undefined;
    try {
      const parsed = new ParsedType(source);
      for (const description of parsed.syntaxErrors) addViolation(field, description);
      const isInLoop = field === 'input' && step.forEach !== undefined;
      const ids = parsed.variablePaths.flatMap((path) => {
        try {
          return getReferencedStepId(path, isInLoop) ?? [];
        } catch (error) {
          addViolation(field, getErrorMessage(error));
          return [];
        }
      });
      validateUpstream(field, ids);
      for (const id of ids) referencedStepIds.add(id);
      return parsed;
    } catch (error) {
      addSyntaxError(field, getErrorMessage(error));
      return undefined;
    }
  }

  validateUpstream('attach', step.attach?.filter((id) => id !== INPUT_NAME) ?? []);
  const parsedFields = {
    when: parseField('when', Expression),
    forEach: parseField('forEach', Expression),
    input: parseField('input', TextTemplate),
    approval: parseField('approval', TextTemplate),
  };
  return { ...parsedFields, referencedStepIds: [...referencedStepIds] };
}

/**
 * @returns The step that a variable path reads, or `undefined` if it reads another variable.
 * @throws Error if the path can never have a value.
 */
function getReferencedStepId(
  [root, ...segments]: unknown[],
  isInLoop: boolean,
): string | undefined {
  const roots = [INPUT_NAME, 'steps', ...(isInLoop ? ['item', 'index'] : [])];
  if (!roots.includes(String(root)))
    throw new Error(`"${String(root)}" is unknown; expected one of ${roots.join(', ')}`);
  if (root !== INPUT_NAME && root !== 'steps') return undefined;
  const id = root === 'steps' ? segments.shift() : undefined;
  if (root === 'steps' && typeof id !== 'string')
    throw new Error('must name a step, as in steps.draft.text');
  const [field] = segments;
  if (typeof field === 'string' && !TEMPLATE_VIEW_FIELDS.includes(field))
    throw new Error(`"${field}" is unknown; expected one of ${TEMPLATE_VIEW_FIELDS.join(', ')}`);
  return id as string | undefined;
}
