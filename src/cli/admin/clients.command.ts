import { printDiagnostic, printJson, printResult, printTable } from '../output.js';
import type { GlobalOptions } from '../target.js';
import { callAdminApi, listItems } from './admin-api.js';

interface Client {
  id: string;
  name: string;
  role: string;
  agents: string[];
}

export async function listClients(options: GlobalOptions): Promise<void> {
  const clients = await listItems<Client>(options, 'clients');
  if (options.json) return printJson(clients);
  printTable(
    clients.map(({ id, name, role, agents }) => ({ id, name, role, agents: agents.join() })),
    'No clients.',
  );
}

/** Only the key goes to standard output, so that a script can capture it. */
export async function createClient(
  options: GlobalOptions & { agents?: string; role?: string },
  name: string,
): Promise<void> {
  const body = {
    name,
    role: options.role,
    agents: options.agents?.split(/[\s,]+/).filter(Boolean),
  };
  const client = await callAdminApi<Client & { key: string }>(options, 'POST', ['clients'], {
    body,
  });
  if (!options.json) printDiagnostic(`Created client ${client.id}. Its key is shown only once:`);
  printResult(options, client, client.key);
}

export async function deleteClient(options: GlobalOptions, id: string): Promise<void> {
  await callAdminApi(options, 'DELETE', ['clients', id]);
  printResult(options, { deleted: id }, `Deleted ${id}.`);
}
