import { existsSync } from 'node:fs';
import { getAgentUrl } from '../agents/agent-url.js';
import type { Settings } from '../infrastructure/config/settings.js';
import type { FirstRun } from './first-run.js';

/**
 * Formats the text that a node prints when it is ready. Scripts wait for `Baton is ready`.
 *
 * @param firstRun It is `undefined` for the `worker` role, which prints only the first line.
 */
export function formatBanner({ env, publicUrl, grpcUrl }: Settings, firstRun?: FirstRun): string {
  const lines = [`Baton is ready at ${publicUrl}/ (role: ${env.BATON_ROLE})`];
  if (!firstRun) return lines.join('\n');

  const { newAdminKey, adminKeyFile, agentSlugs } = firstRun;
  const isKeyInFile = !env.BATON_ADMIN_KEY && existsSync(adminKeyFile);
  const addRow = (label: string, value: string) => lines.push(`  ${label.padEnd(11)}${value}`);
  lines.push('');
  addRow('Console', `${publicUrl}/console/`);
  addRow('Admin API', `${publicUrl}/admin/docs`);
  if (grpcUrl) addRow('gRPC', grpcUrl);
  if (newAdminKey) addRow('Admin key', `${newAdminKey} (shown only this once)`);
  if (isKeyInFile) addRow(newAdminKey ? '' : 'Admin key', `stored in ${adminKeyFile}`);
  agentSlugs.forEach((slug, index) =>
    addRow(index === 0 ? 'Agents' : '', getAgentUrl(publicUrl, slug)),
  );

  if (agentSlugs.includes('echo')) {
    const key = isKeyInFile ? `$(cat ${quoteShellArgument(adminKeyFile)})` : '$BATON_ADMIN_KEY';
    const message = { messageId: 'hello-1', role: 'ROLE_USER', parts: [{ text: 'Hello' }] };
    const request = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } };
    lines.push(
      '\nTry it:\n',
      `  curl ${getAgentUrl(publicUrl, 'echo')} \\`,
      `    -H "X-API-Key: ${key}" \\`,
      `    -H 'A2A-Version: 1.0' -H 'Content-Type: application/json' \\`,
      `    -d '${JSON.stringify(request)}'`,
    );
  }
  return `${lines.join('\n')}\n`;
}

function quoteShellArgument(argument: string): string {
  return `'${argument.replaceAll("'", `'\\''`)}'`;
}
