import { defineAgent } from 'baton';
import { isUtf8 } from 'node:buffer';

/** A name has no digits or separators, so it cannot contain another expense or part of an amount. */
const EXPENSE_PATTERN =
  /^([^\p{N}\p{C},;:"]{0,200}[\p{L}\p{M}.)])(?:[,;:]\s*|\s+)(\d{1,7}(?:\.\d\d?)?)$/u;
const TOTAL_PATTERN = /\b(sub)?totals?\b|^sum$/i;

/** Parses lines such as "Taxi 23.50" from the message's text and files, and refuses anything else. */
export default defineAgent({
  run({ input }) {
    if (input.data.length > 0) throw new Error('Send the expenses as text or files, not as data.');
    const texts = [input.text, ...input.files.map(decodeFile)];
    const lines = texts.flatMap((text) => text.split(/[\r\n]+/)).map((line) => line.trim());
    const items = lines.filter(Boolean).map(parseExpense);
    if (items.length === 0) throw new Error('Send one expense on each line, such as "Taxi 23.50".');
    return { data: { items, total: items.reduce((sum, { cents }) => sum + cents, 0) / 100 } };
  },
});

function decodeFile({ filename = 'unnamed', bytes }) {
  if (!bytes) throw new Error(`Send the content of the file "${filename}", not its URL.`);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error(`The file "${filename}" is not UTF-8 text.`);
  return new TextDecoder().decode(bytes);
}

function parseExpense(line) {
  const [, name, amount] = EXPENSE_PATTERN.exec(line) ?? [];
  const quotedLine = JSON.stringify(line.slice(0, 200));
  if (!name)
    throw new Error(
      `The line ${quotedLine} is not one expense like "Taxi 23.50". Use no header, quotes, ` +
        'signs or thousands separators, and no digits or separators in the name.',
    );
  if (TOTAL_PATTERN.test(name))
    throw new Error(`The line ${quotedLine} would count the expenses twice. Remove it.`);
  return { name, cents: Math.round(amount * 100) };
}
