import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { registerLlmAgent, registerWorkflow } from '../agent-registration.js';
import {
  BINDINGS,
  buildMessage,
  callMethod,
  createEchoTask,
  sendEcho,
  sendMessage,
  streamChunks,
  submitEcho,
} from '../clients.js';
import { getResidentMemoryMb, runLoad } from '../measure.js';

const DURATION_MINUTES = Number(process.env.SOAK_MINUTES ?? 15);

const pickRandom = (items) => items[Math.floor(Math.random() * items.length)];

/** Runs a mixed workload, and prints the throughput and the memory usage of each minute. */
export async function runSoakTest({ serverManager, baton }) {
  await registerLlmAgent(baton, await serverManager.startLlmProvider(), 'openai-chat');
  const runWorkflow = await registerWorkflow(baton, 'two-steps', [
    { id: 'a', agent: 'echo' },
    { id: 'b', agent: 'echo', needs: ['a'] },
  ]);
  const fileParts = [{ raw: randomBytes(100_000).toString('base64') }];

  const operations = [
    ...BINDINGS.map((binding) => () => sendEcho(baton, binding)),
    async () => callMethod(baton, 'echo', 'GetTask', { id: (await createEchoTask(baton)).id }),
    () => callMethod(baton, 'echo', 'ListTasks', { pageSize: 5 }),
    () => submitEcho(baton),
    () => streamChunks(baton, 20),
    () => runWorkflow(),
    async () => {
      const task = await sendMessage(baton, 'llm', buildMessage('3'));
      assert.equal(task.status.state, 'TASK_STATE_COMPLETED');
    },
    async () => {
      const task = await sendMessage(baton, 'multi-turn', buildMessage('hello'));
      await callMethod(baton, 'multi-turn', 'CancelTask', { id: task.id });
    },
    () =>
      Math.random() < 0.05
        ? sendMessage(baton, 'echo', { ...buildMessage(''), parts: fileParts })
        : sendEcho(baton),
  ];
  for (let minute = 1; minute <= DURATION_MINUTES; minute++) {
    const { requestsPerSecond } = await runLoad(() => pickRandom(operations)(), {
      connections: 64,
      durationMs: 60_000,
    });
    const memoryMb = getResidentMemoryMb(baton);
    console.log(
      `Minute ${minute}: ${requestsPerSecond.toFixed(0)} per second, ${memoryMb.toFixed(0)} MB`,
    );
  }
}
