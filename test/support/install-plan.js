/** The package that provides each program, for each supported package manager. */
const PACKAGE_NAMES = {
  PostgreSQL: { apt: 'postgresql', homebrew: 'postgresql@17' },
  Redis: { apt: 'redis-server', homebrew: 'redis' },
  nginx: { apt: 'nginx', homebrew: 'nginx' },
  Chromium: { apt: 'chromium', homebrew: 'google-chrome' },
  OpenSSL: { apt: 'openssl', homebrew: 'openssl' },
};

/**
 * Decides how to install the system programs that the tests need. Performs no I/O.
 * @param host.missingPrograms Keys of `PACKAGE_NAMES`.
 * @param host.platform A value of `process.platform`.
 * @param host.hasAptGet Whether `apt-get` is installed.
 * @param host.hasHomebrew Whether `brew` is installed.
 * @param host.privilege `root`, `passwordless-sudo` or `none`.
 * @returns One of:
 *
 * - `{ action: 'none' }`: nothing is missing.
 * - `{ action: 'install', command }`: run the shell command, which needs no further privileges.
 * - `{ action: 'fail', reason, command? }`: the user must run `command`, or, if there is none,
 *   install the programs by other means.
 */
export function planInstallation({ missingPrograms, platform, hasAptGet, hasHomebrew, privilege }) {
  if (missingPrograms.length === 0) return { action: 'none' };
  const listPackages = (packageManager) =>
    missingPrograms.map((program) => PACKAGE_NAMES[program][packageManager]).join(' ');

  if (platform === 'darwin') {
    const command = `brew install ${listPackages('homebrew')}`;
    if (!hasHomebrew)
      return { action: 'fail', reason: 'Homebrew (https://brew.sh) is not installed', command };
    if (privilege === 'root')
      return { action: 'fail', reason: 'Homebrew does not run as root', command };
    return { action: 'install', command };
  }

  if (platform === 'linux' && hasAptGet) {
    const sudo = privilege === 'root' ? '' : 'sudo ';
    const command =
      `${sudo}apt-get update -qq && ` +
      `${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ${listPackages('apt')}`;
    if (privilege === 'none')
      return { action: 'fail', reason: 'apt-get requires root or passwordless sudo', command };
    return { action: 'install', command };
  }

  return { action: 'fail', reason: 'automatic installation requires apt-get or macOS' };
}
