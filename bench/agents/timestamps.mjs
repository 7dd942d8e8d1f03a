import { defineAgent } from 'baton';
import { setTimeout as sleep } from 'node:timers/promises';

/** Yields the monotonic time in nanoseconds, which is comparable across processes on one host. */
async function* generateTimestamps(count) {
  for (let index = 0; index < count; index++) {
    await sleep(5);
    yield String(process.hrtime.bigint());
  }
}

/** Streams as many timestamps as the number in the message. */
export default defineAgent({
  run: (turn) => turn.artifact('timestamps', generateTimestamps(Number(turn.input.text))),
});
