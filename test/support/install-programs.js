import { spawnSync } from 'node:child_process';
import {
  tryFindChromium,
  tryFindExecutable,
  tryFindInitdb,
  tryFindRedisServer,
} from './executables.js';
import { planInstallation } from './install-plan.js';

const PROGRAM_FINDERS = {
  PostgreSQL: tryFindInitdb,
  Redis: tryFindRedisServer,
  nginx: () => tryFindExecutable('nginx'),
  Chromium: tryFindChromium,
  OpenSSL: () => tryFindExecutable('openssl'),
};

/**
 * Installs the system programs that the end-to-end tests need and that are missing. Does nothing if
 * all are present.
 * @throws If they cannot be installed automatically. The message contains the command to run.
 */
export function installMissingPrograms() {
  const missingPrograms = findMissingPrograms();
  // Returning here avoids probing sudo, which logs failed attempts, on every run.
  if (missingPrograms.length === 0) return;

  const { action, reason, command } = planInstallation({
    missingPrograms,
    platform: process.platform,
    hasAptGet: Boolean(tryFindExecutable('apt-get')),
    hasHomebrew: Boolean(tryFindExecutable('brew')),
    privilege: detectPrivilege(),
  });
  if (action === 'fail') throw createSetupError(missingPrograms, reason, command);

  console.error(`\nInstalling ${missingPrograms.join(', ')} for the tests: ${command}`);
  // Both output streams go to stderr, because `jest --json` writes its report to stdout.
  const { status, signal, error } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) {
    const cause = error?.message ?? signal ?? `exit code ${status}`;
    throw createSetupError(missingPrograms, `the installation failed (${cause})`, command);
  }
  const stillMissingPrograms = findMissingPrograms();
  if (stillMissingPrograms.length > 0)
    throw createSetupError(stillMissingPrograms, 'not found in PATH after the installation');
}

function findMissingPrograms() {
  return Object.keys(PROGRAM_FINDERS).filter((program) => !PROGRAM_FINDERS[program]());
}

function detectPrivilege() {
  if (process.getuid?.() === 0) return 'root';
  const { status } = spawnSync('sudo', ['-n', 'true'], { stdio: 'ignore' });
  return status === 0 ? 'passwordless-sudo' : 'none';
}

function createSetupError(missingPrograms, reason, command) {
  const instruction = command ? `Run:\n\n  ${command}\n` : 'Install them and add them to PATH.';
  return new Error(
    `The tests require programs that are missing (${missingPrograms.join(', ')}): ${reason}. ${instruction}`,
  );
}
