import { CommanderError } from 'commander';
import { StartupError } from '../common/errors.js';
import { CliError, ExitCode, printDiagnostic } from './output.js';
import { program } from './program.js';

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitCode.ok : ExitCode.usage;
  } else {
    const isExpected = error instanceof CliError || error instanceof StartupError;
    if (isExpected) printDiagnostic(`baton: ${error.message}`);
    else console.error(error);
    process.exitCode = ExitCode.failed;
  }
}
// Agent code may have open timers and sockets, so exit explicitly once the output is flushed.
process.stdout.write('', () => process.exit());
