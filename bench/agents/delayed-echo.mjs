import { setTimeout as sleep } from 'node:timers/promises';

/** Returns its input after one second. */
export default { run: (turn) => sleep(1000, turn.input.text) };
