import { getArtifactTexts, getStatusText } from '../../support/a2a-client.js';
import { recordCheckpoint } from '../../support/agent-helpers.js';
import { waitUntil } from '../../support/wait-until.js';
import { buildStep, useWorkflowCluster } from './workflow-helpers.js';

const baton = useWorkflowCluster();
const { checkpoints } = baton;

// For the input `<name> <failureCount>`, the agent `flaky` fails its first `failureCount` calls.
beforeAll(() =>
  baton.registerInlineAgent(
    async ({ input: { text } }) => {
      const failureCount = Number(text.split(' ')[1]);
      if ((await recordCheckpoint(text)) <= failureCount) throw new Error('Simulated failure');
      return text;
    },
    {},
    'flaky',
  ),
);

/** Waits until the children of `parentId` have exactly `expectedStates`, in any order. */
const waitForChildStates = (parentId, expectedStates) =>
  waitUntil(async () => {
    const childTasks = await baton.listChildTasks(parentId);
    const states = childTasks.map(({ state }) => state.replace('TASK_STATE_', ''));
    return states.toSorted().join() === expectedStates.toSorted().join();
  });

describe('step failure policies', () => {
  /** Runs `step`, then a dependent step with the input `template`. @returns The artifact texts. */
  async function renderAfterStep(step, template, content) {
    const reportStep = buildStep('report', { needs: [step.id], input: template });
    const workflow = await baton.registerWorkflowAgent([step, reportStep]);
    return getArtifactTexts(await workflow.sendMessage(content));
  }

  test('retries repeats a failed step', async () => {
    const step = buildStep('a', { agent: 'flaky', input: 'retried 2', retries: 2, backoffMs: 1 });
    expect(await renderAfterStep(step, '{{ steps.a.text }}')).toEqual(['retried 2']);
  });

  test('onFailure "continue" exposes a timeout to dependent steps', async () => {
    const step = buildStep('a', {
      input: 'barrier-timeout',
      timeoutMs: 200,
      onFailure: 'continue',
    });
    expect(await renderAfterStep(step, '{{ steps.a.state }}: {{ steps.a.error }}')).toEqual([
      'failed: The agent "checkpoint" timed out after 200 ms.',
    ]);
  });

  test('onFailure "continue" keeps the successful items of a forEach step', async () => {
    const step = { id: 'a', agent: 'flaky', forEach: 'input.data', onFailure: 'continue' };
    const content = { parts: [{ data: ['bad 9', 'good 0'] }] };
    expect(await renderAfterStep(step, '{{ steps.a.text }}; {{ steps.a.error }}', content)).toEqual(
      ['good 0; 1 of 2 items failed.'],
    );
  });
});

describe('a workflow with a failed step', () => {
  /**
   * Runs a workflow whose step `failing` fails twice while the step `parallel` is blocked.
   * @param prefix Makes the checkpoint names unique to the test.
   */
  async function runFailingWorkflow(prefix) {
    const steps = [
      buildStep('first', { input: `${prefix}-first` }),
      buildStep('parallel', { input: `barrier-${prefix}` }),
      buildStep('failing', { needs: ['first'], agent: 'flaky', input: `${prefix} 2` }),
    ];
    const workflow = await baton.registerWorkflowAgent(steps, ['first', 'failing']);
    return { steps, workflow, failedTask: await workflow.sendMessage() };
  }

  async function retryTask(workflow, { id }) {
    const { body } = await baton.callAdminApi('POST', `tasks/${id}/retry`);
    return workflow.waitUntilSettled(body.id);
  }

  test('names the step in its error', async () => {
    const { failedTask } = await runFailingWorkflow('error');
    expect(getStatusText(failedTask)).toBe(
      'The step "failing" failed. The agent "flaky" failed: Simulated failure',
    );
  });

  test('cancels its running steps', async () => {
    const { failedTask } = await runFailingWorkflow('cancel');
    await waitForChildStates(failedTask.id, ['CANCELED', 'COMPLETED', 'FAILED']);
  });

  test('does not repeat a completed step when an operator retries it', async () => {
    const { workflow, failedTask } = await runFailingWorkflow('retry');
    await waitForChildStates(failedTask.id, ['CANCELED', 'COMPLETED', 'FAILED']);
    checkpoints.releaseBarrier('barrier-retry');
    const firstRetry = await retryTask(workflow, failedTask);
    const secondRetry = await retryTask(workflow, firstRetry);
    expect(getArtifactTexts(secondRetry)).toEqual(['retry-first', 'retry 2']);
    expect(checkpoints.getHitCount('retry-first')).toBe(1);
  });

  test('repeats a completed step on retry if its definition has changed', async () => {
    const { steps, workflow, failedTask } = await runFailingWorkflow('update');
    await waitForChildStates(failedTask.id, ['CANCELED', 'COMPLETED', 'FAILED']);
    checkpoints.releaseBarrier('barrier-update');
    // Consumes the second failure of the step `failing`.
    const failedRetry = await retryTask(workflow, failedTask);
    const updatedSteps = steps.with(0, buildStep('first', { input: 'changed' }));
    await baton.registerWorkflowAgent(updatedSteps, ['first'], {}, workflow.slug);
    expect(getArtifactTexts(await retryTask(workflow, failedRetry))).toEqual(['changed']);
  });
});

describe('cancellation', () => {
  test('cancels the running steps without starting their dependents', async () => {
    const workflow = await baton.registerWorkflowAgent([
      buildStep('barrier-1'),
      buildStep('barrier-2'),
      buildStep('dependent', { needs: ['barrier-1'] }),
    ]);
    const { id } = await workflow.submitMessage();
    await checkpoints.waitForCheckpoint('barrier-1');
    await checkpoints.waitForCheckpoint('barrier-2');
    await workflow.cancelTask(id);
    await waitForChildStates(id, ['CANCELED', 'CANCELED']);
    expect(checkpoints.getHitCount('dependent')).toBe(0);
  });
});

describe('definition validation', () => {
  beforeAll(async () => {
    await baton.registerWorkflowAgent([buildStep('a')], undefined, {}, 'inner');
    await baton.registerWorkflowAgent([buildStep('a', { agent: 'inner' })], undefined, {}, 'outer');
  });

  test('rejects a step whose agent does not exist', async () => {
    const steps = [buildStep('a'), buildStep('b', { agent: 'unknown' })];
    await expect(baton.registerWorkflowAgent(steps)).rejects.toThrow(
      'config.steps[1].agent: there is no agent "unknown"',
    );
  });

  test('rejects a cycle between steps', async () => {
    await expect(baton.registerWorkflowAgent([buildStep('a', { needs: ['a'] })])).rejects.toThrow(
      'config.steps[0].needs: is a cycle',
    );
  });

  test.each([
    ['indirectly', 'outer'],
    ['directly', 'inner'],
  ])('rejects a workflow that calls itself %s', async (_, agent) => {
    await expect(
      baton.registerWorkflowAgent([buildStep('a', { agent })], undefined, {}, 'inner'),
    ).rejects.toThrow(`is a cycle: "${agent}" leads back`);
  });

  test('rejects the deletion of an agent that a workflow uses', async () => {
    expect(await baton.callAdminApi('DELETE', 'agents/inner')).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('used by "outer"') },
    });
  });
});
