import { planInstallation } from './install-plan.js';

const ALL_PROGRAMS = ['PostgreSQL', 'Redis', 'nginx', 'Chromium', 'OpenSSL'];

describe('planInstallation', () => {
  test('does nothing if no program is missing, even on an unsupported platform', () => {
    expect(planInstallation({ missingPrograms: [], platform: 'win32', privilege: 'none' })).toEqual(
      {
        action: 'none',
      },
    );
  });

  describe('with apt-get', () => {
    const host = { missingPrograms: ['Redis'], platform: 'linux', hasAptGet: true };
    const sudoCommand =
      'sudo apt-get update -qq && ' +
      'sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server';

    test('installs only the missing programs, without sudo, as root', () => {
      expect(planInstallation({ ...host, privilege: 'root' })).toEqual({
        action: 'install',
        command:
          'apt-get update -qq && env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server',
      });
    });

    test('installs through sudo if sudo needs no password', () => {
      expect(planInstallation({ ...host, privilege: 'passwordless-sudo' })).toEqual({
        action: 'install',
        command: sudoCommand,
      });
    });

    test('fails with the command to run if the user has no privileges', () => {
      expect(planInstallation({ ...host, privilege: 'none' })).toEqual({
        action: 'fail',
        reason: expect.stringContaining('root or passwordless sudo'),
        command: sudoCommand,
      });
    });

    test('maps every program to its Debian package', () => {
      const plan = planInstallation({ ...host, missingPrograms: ALL_PROGRAMS, privilege: 'root' });
      expect(plan.command).toMatch(/ -qq postgresql redis-server nginx chromium openssl$/);
    });
  });

  describe('on macOS', () => {
    const host = { missingPrograms: ALL_PROGRAMS, platform: 'darwin', hasHomebrew: true };
    const command = 'brew install postgresql@17 redis nginx google-chrome openssl';

    test.each(['none', 'passwordless-sudo'])(
      'installs with Homebrew, without sudo, when the privilege is %s',
      (privilege) => {
        expect(planInstallation({ ...host, privilege })).toEqual({ action: 'install', command });
      },
    );

    test('fails with the command to run as root', () => {
      expect(planInstallation({ ...host, privilege: 'root' })).toEqual({
        action: 'fail',
        reason: expect.stringContaining('does not run as root'),
        command,
      });
    });

    test('fails with the command to run if Homebrew is not installed', () => {
      expect(planInstallation({ ...host, hasHomebrew: false, privilege: 'none' })).toEqual({
        action: 'fail',
        reason: expect.stringContaining('brew.sh'),
        command,
      });
    });
  });

  test.each(['linux', 'win32'])('fails without a command on %s without apt-get', (platform) => {
    const host = { missingPrograms: ['nginx'], platform, hasAptGet: false, privilege: 'root' };
    expect(planInstallation(host)).toEqual({
      action: 'fail',
      reason: expect.stringContaining('apt-get or macOS'),
    });
  });
});
