import { defineAgent } from 'baton';

/** Leaves its task in input-required until the caller replies. */
export default defineAgent({ run: async (turn) => (await turn.ask('Go ahead?')).text });
