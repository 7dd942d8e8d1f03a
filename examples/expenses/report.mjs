import { defineAgent } from 'baton';

/** Escapes a CSV field. The apostrophe keeps spreadsheets from evaluating it as a formula. */
const quoteCsvField = (text) => `"${text.replace(/^[=+@-]/, "'$&").replaceAll('"', '""')}"`;

/** Returns the message's text, followed by the claim as a CSV file. */
export default defineAgent({
  run({ input }) {
    if (input.data.length !== 1 || input.files.length > 0)
      throw new Error('Send one data part, the result of read-expenses, and no files.');
    const [{ items, total }] = input.data;
    const rows = items.map(
      ({ name, cents }) => `${quoteCsvField(name)},${(cents / 100).toFixed(2)}`,
    );
    const csv = ['Expense,Amount', ...rows, `Total,${total.toFixed(2)}`, ''].join('\r\n');
    return [input.text, { raw: Buffer.from(csv), filename: 'claim.csv', mediaType: 'text/csv' }];
  },
});
