export const ExitCode = { ok: 0, failed: 1, usage: 2, inputRequired: 3 };

/** An error that the user can correct. Its message is printed without a stack trace. */
export class CliError extends Error {}

/** Writes to standard output, with control characters escaped. */
export function printText(text: string, terminator = '\n'): void {
  writeStdout(escapeControlCharacters(text) + terminator);
}

/** Writes a line of progress or an error to standard error, with control characters escaped. */
export function printDiagnostic(text: string): void {
  process.stderr.write(`${escapeControlCharacters(text)}\n`);
}

export function printJson(value: unknown, indent = 2): void {
  writeStdout(`${JSON.stringify(value, null, indent)}\n`);
}

/** Prints `result` with `--json`, and `text` without it. */
export function printResult({ json }: { json?: boolean }, result: unknown, text: string): void {
  if (json) printJson(result);
  else printText(text);
}

/** The keys of the first row are the columns. Without rows, `emptyMessage` goes to standard error. */
export function printTable(
  rows: Record<string, string | number | undefined>[],
  emptyMessage: string,
): void {
  const columns = Object.keys(rows[0] ?? {});
  if (columns.length === 0) return printDiagnostic(emptyMessage);
  const lines = [
    columns.map((name) => name.toUpperCase()),
    ...rows.map((row) => columns.map((name) => String(row[name] ?? '').replace(/\s+/g, ' '))),
  ];
  const widths = columns.map((_, index) =>
    lines.reduce((maxWidth, cells) => Math.max(maxWidth, cells[index]?.length ?? 0), 0),
  );
  for (const cells of lines) {
    const paddedCells = cells.map((cell, index) => cell.padEnd(widths[index] ?? 0));
    printText(paddedCells.join('  ').trimEnd());
  }
}

/** A terminal interprets control characters, and `text` may be untrusted. */
function escapeControlCharacters(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** Exits without an error message if a reader such as `head` has closed the pipe. */
function writeStdout(text: string): void {
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', () => process.exit());
  process.stdout.write(text);
}
