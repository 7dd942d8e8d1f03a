/** A mock LLM provider that streams as many tokens as the number in the last user message. */
import { setTimeout as sleep } from 'node:timers/promises';
import { MockLlmProvider } from '../test/support/mock-llm-provider.js';

const TOKEN_INTERVAL_MS = 20;

async function* generateTokens(tokenCount) {
  const startTime = performance.now();
  for (let index = 0; index < tokenCount; index++) {
    // Scheduling relative to the start keeps timer delays from accumulating.
    const delayMs = startTime + (index + 1) * TOKEN_INTERVAL_MS - performance.now();
    if (delayMs > 0) await sleep(delayMs);
    yield `token ${index} `;
  }
}

const provider = await new MockLlmProvider().start(Number(process.env.PORT));
provider.addModel(({ userTexts }) => ({ text: generateTokens(Number(userTexts.at(-1))) }), 'paced');
console.log('The provider is ready');
