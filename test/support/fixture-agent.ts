import { waitAtBarrier } from './agent-helpers.js';

export const FIXTURE_EXTENSION_URI = 'https://extensions.example/fixture/v1';

/**
 * Registers the agent `fixture` for the protocol binding tests. The message text selects the result:
 *
 * - `reply`: a direct reply with the request's protocol version and activated extensions.
 * - `ask`: a request for input, then the text of the answer.
 * - `split`: an artifact whose chunks split a surrogate pair and contain a NUL character.
 * - `wait…`: the parts of the message, after the barrier named by the text is released.
 * - Any other text: the parts of the message.
 */
export function registerFixtureAgent(cluster) {
  const definition = {
    skills: [{ id: 'open' }, { id: 'staff', authenticatedOnly: true }],
    capabilities: { extensions: [{ uri: FIXTURE_EXTENSION_URI }] },
  };
  return cluster.registerInlineAgent(
    async (turn) => {
      const { text, message, extensions, version } = turn.input;
      if (text === 'reply') return turn.reply(`${version} ${extensions}`);
      if (text === 'ask') return (await turn.ask('Continue?')).text;
      if (text === 'split') return turn.artifact('a', ['\ud83d', '\ude00 \0'].values());
      if (text.startsWith('wait')) await waitAtBarrier(text);
      return message.parts;
    },
    definition,
    'fixture',
  );
}
