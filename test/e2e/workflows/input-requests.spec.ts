import { getArtifactTexts, getState, getStatusText } from '../../support/a2a-client.js';
import { buildStep, summarizeStages, useWorkflowCluster } from './workflow-helpers.js';

const baton = useWorkflowCluster();

describe('input requests from parallel steps', () => {
  let task;
  beforeAll(async () => {
    const { slug: agent } = await baton.registerInlineAgent(
      async (turn) => `${turn.input.text}: ${(await turn.ask(turn.input.text)).text}`,
    );
    const workflow = await baton.registerWorkflowAgent(
      [buildStep('once'), buildStep('Where', { agent }), buildStep('When', { agent })],
      ['Where', 'When'],
    );
    task = await workflow.sendMessage();
    while (getState(task) === 'INPUT_REQUIRED')
      task = await workflow.sendMessage(`answer to ${getStatusText(task)}`, { taskId: task.id });
  });

  test('route each answer to the step that requested it', () => {
    expect(getArtifactTexts(task)).toEqual(['Where: answer to Where', 'When: answer to When']);
  });

  test('do not repeat a stage message on resumption', () => {
    expect(summarizeStages(task.history).sort()).toEqual(
      ['When', 'Where', 'once'].flatMap((id) => [`${id} completed`, `${id} started`]),
    );
  });

  test('do not repeat a completed step on resumption', () => {
    expect(baton.checkpoints.getHitCount('once')).toBe(1);
  });
});

describe('an approval step', () => {
  const approvalStep = { id: 'ok', needs: ['draft'], approval: 'Send {{ steps.draft.text }}?' };
  let workflow;
  beforeAll(async () => {
    workflow = await baton.registerWorkflowAgent([
      buildStep('draft'),
      approvalStep,
      { id: 'send', agent: 'echo-parts', needs: ['ok'] },
    ]);
  });

  /** Starts a task and sends it each of `answers` in order. @returns The task after the last. */
  async function runWithAnswers(agent, answers) {
    let task = await agent.sendMessage();
    for (const answer of answers) task = await agent.sendMessage(answer, { taskId: task.id });
    return task;
  }

  test('repeats its request after an ambiguous answer', async () => {
    expect((await runWithAnswers(workflow, ['no idea'])).status.message.parts).toEqual([
      { text: 'Answer yes or no. Send draft?' },
      { text: 'draft' },
    ]);
  });

  test('passes the approved content to the next step', async () => {
    expect(getArtifactTexts(await runWithAnswers(workflow, ['maybe', 'Yes']))).toEqual(['draft']);
  });

  test('rejects the task when it is declined', async () => {
    const task = await runWithAnswers(workflow, ['No, too long']);
    expect(getState(task)).toBe('REJECTED');
    expect(getStatusText(task)).toBe('The step "ok" was declined. No, too long');
  });

  test('exposes a declined answer to dependent steps with onFailure "continue"', async () => {
    const branchingWorkflow = await baton.registerWorkflowAgent([
      buildStep('draft'),
      { ...approvalStep, onFailure: 'continue' },
      buildStep('revise', {
        needs: ['ok'],
        when: 'steps.ok.data.approved == false',
        input: '{{ steps.ok.data.comment }}',
      }),
    ]);
    expect(getArtifactTexts(await runWithAnswers(branchingWorkflow, ['no']))).toEqual(['no']);
  });
});
