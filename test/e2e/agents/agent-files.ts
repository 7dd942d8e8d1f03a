import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** @param files The content of each file, by its path relative to `directory`. */
export async function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(directory, name)), { recursive: true });
    await writeFile(join(directory, name), content);
  }
}

/** Returns the source of an agent that asks "Pay <price>?". `preamble` must declare `price`. */
export const buildPayingAgent = (preamble) => `${preamble};
  export default { async run(turn) { await turn.ask('Pay ' + price + '?'); return 'paid ' + price; } };`;
