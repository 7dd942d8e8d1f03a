import type { Turn } from '../../sdk/turn.js';
import type { AgentKind } from '../agent-kind.js';
import { type CompiledStep, compileWorkflow } from './compile-workflow.js';
import { StepInput, type WorkflowInput } from './step-input.js';
import { getArtifacts, StepFailedError, type StepOutcome, toTemplateView } from './step-outcome.js';
import { emitStepProgress, StepRun } from './step-run.js';
import { type WorkflowConfig, workflowConfigSchema } from './workflow.config.js';

/** An agent that is defined by a graph of calls to other agents. */
export const workflowKind: AgentKind<WorkflowConfig> = {
  configSchema: workflowConfigSchema,
  inheritsOnlySteps: true,

  listDependencies: ({ steps }) =>
    steps.flatMap(({ agent: slug }, index) =>
      slug ? { kind: 'agent', slug, field: `config.steps[${index}].agent` } : [],
    ),

  async validateConfig(config) {
    await Promise.try(compileWorkflow, config);
  },

  async load(config) {
    const steps = await Promise.try(compileWorkflow, config, true);
    return { run: (turn) => runWorkflow(turn, steps, config.output) };
  },
};

/** @param steps In topological order. */
async function runWorkflow(turn: Turn, steps: CompiledStep[], outputIds: string[]): Promise<void> {
  const inputOutcome: StepOutcome = {
    state: 'completed',
    artifacts: [{ parts: turn.input.message.parts }],
  };
  const input: WorkflowInput = { outcome: inputOutcome, view: toTemplateView(inputOutcome) };
  const outcomes = new Map<string, StepOutcome>();
  const stepPromises = new Map<string, Promise<void>>();

  // The names of both journal steps are stored, so they must not change.
  const runStep = async (step: CompiledStep) => {
    await Promise.all(step.needs.map(async (id) => stepPromises.get(id)));
    const outcome = await turn.step(`${step.id} ${step.signature}`, () => {
      const stepInput = new StepInput(step, input, outcomes);
      return new StepRun(turn, step, stepInput, canStreamArtifacts(step, outputIds)).run();
    });
    outcomes.set(step.id, outcome);
    if (outcome.ranIn === turn.taskId) return;
    const details = { state: outcome.state, keptFrom: outcome.ranIn };
    await turn.step(`${step.id} kept for ${turn.taskId}`, () =>
      emitStepProgress(turn, step, `${step.id} reuses its previous result`, details),
    );
  };
  for (const step of steps) stepPromises.set(step.id, runStep(step));
  try {
    await Promise.all(stepPromises.values());
  } catch (error) {
    if (error instanceof StepFailedError && error.isDeclined) return turn.reject(error.message);
    throw error;
  }

  const agentsByStepId = new Map(steps.map(({ id, agent }) => [id, agent]));
  for (const stepId of outputIds) {
    const outcome = outcomes.get(stepId);
    if (!outcome || (outcome.streamed && outcome.ranIn === turn.taskId)) continue;
    for (const artifact of getArtifacts(outcome)) {
      const { name, description, parts } = artifact;
      const agent = agentsByStepId.get(stepId);
      const metadata = { ...artifact.metadata, agent, step: stepId, name };
      await turn.artifact({ name: stepId, description, metadata }, parts);
    }
  }
}

/**
 * An emitted artifact cannot be retracted or reordered, so a step streams only if its first result
 * is certain to be the workflow's only output.
 */
function canStreamArtifacts(step: CompiledStep, outputIds: string[]): boolean {
  const isOnlyOutput = outputIds.length === 1 && outputIds[0] === step.id;
  return isOnlyOutput && !step.retries && !step.forEach && step.onFailure !== 'continue';
}
