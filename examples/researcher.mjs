import { defineAgent } from 'baton';
import { setTimeout as sleep } from 'node:timers/promises';

export default defineAgent({
  async run(turn) {
    const topic = turn.input.text;
    let plan = await turn.step('plan', () => [`Background of ${topic}`, `Debates about ${topic}`]);
    while (true) {
      const answer = await turn.ask(`My plan:\n- ${plan.join('\n- ')}\nGo ahead?`);
      if (/^(y|yes|ok|go ahead)[.!]?$/i.test(answer.text.trim())) break;
      plan = await turn.step('replan', () => [...plan, answer.text]);
    }
    await turn.progress('Writing the report');
    await turn.artifact('report', generateReport(plan, turn.signal));
  },
});

/** Simulates a streaming model, so that the example needs no API key. */
async function* generateReport(plan, signal) {
  for (const heading of plan) {
    yield `## ${heading}\n\n`;
    await sleep(200, undefined, { signal });
    yield 'A model would write this section.\n\n';
  }
}
