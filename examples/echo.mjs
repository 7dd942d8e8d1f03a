import { defineAgent } from 'baton';

/** Replies with a direct message, so the caller never sees a task. */
export default defineAgent({
  run: (turn) => turn.reply(turn.input.message.parts),
});
