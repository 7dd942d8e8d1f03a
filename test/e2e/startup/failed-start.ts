import { ServerProcess } from '../../support/server-process.js';

/**
 * Runs `baton serve`, and asserts that it exits with code 1 after printing a single line.
 * @param cwd The working directory. Defaults to TEST_DIRECTORY.
 * @returns That line.
 */
export async function expectFailedStart(env, cwd) {
  const server = await ServerProcess.spawn(env, { cwd });
  // Stops a server that starts unexpectedly, so that it does not outlive the test.
  await server.waitUntilReady().catch(() => {});
  if (server.isRunning) await server.stop();
  expect(await server.exited).toBe(1);
  expect(server.output).toMatch(/^baton: [^\n]+\n$/);
  return server.output;
}
