import { once } from 'node:events';
import { createServer } from 'node:net';
import { getErrorCode, getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';

/**
 * Detects a port conflict before any service has started.
 *
 * @param settingName The name of the port's setting, for the error message.
 * @throws StartupError if a server cannot listen on `host` and `port`.
 */
export async function assertPortAvailable(
  settingName: string,
  host: string,
  port: number,
): Promise<void> {
  const probe = createServer((socket) => socket.destroy()).listen(port, host);
  await once(probe, 'listening').catch((error: unknown) => {
    throw toListenError(settingName, host, port, error);
  });
  await once(probe.close(), 'close');
}

export function toListenError(
  settingName: string,
  host: string,
  port: number,
  error: unknown,
): StartupError {
  return new StartupError(
    getErrorCode(error) === 'EADDRINUSE'
      ? `${settingName} ${port} is already in use on ${host}; stop the process that uses it, or set ${settingName}`
      : `Cannot listen on HOST ${host}, ${settingName} ${port}: ${getErrorMessage(error)}`,
  );
}
