import { stringify } from 'yaml';
import type { AgentDto } from '../../agents/agent.dto.js';
import { printJson, printResult, printTable } from '../output.js';
import type { GlobalOptions } from '../target.js';
import { callAdminApi, listItems } from './admin-api.js';

export async function listAgents(options: GlobalOptions & { query?: string }): Promise<void> {
  const agents = await listItems<AgentDto>(options, 'agents', { q: options.query });
  if (options.json) return printJson(agents);
  const rows = agents.map(({ slug, kind, enabled, status, access, url }) => {
    const state = enabled ? (status?.health ?? 'enabled') : 'disabled';
    return { slug, kind, state, access, url };
  });
  printTable(rows, 'No agents.');
}

export async function getAgent(options: GlobalOptions, slug: string): Promise<void> {
  const agent = await callAdminApi(options, 'GET', ['agents', slug]);
  printResult(options, agent, stringify(agent).trimEnd());
}

export async function disableAgent(options: GlobalOptions, slug: string): Promise<void> {
  const agent = await callAdminApi(options, 'POST', ['agents', slug, 'disable']);
  printResult(options, agent, `Disabled ${slug}.`);
}

export async function enableAgent(options: GlobalOptions, slug: string): Promise<void> {
  const agent = await callAdminApi(options, 'POST', ['agents', slug, 'enable']);
  printResult(options, agent, `Enabled ${slug}.`);
}

export async function deleteAgent(options: GlobalOptions, slug: string): Promise<void> {
  await callAdminApi(options, 'DELETE', ['agents', slug]);
  printResult(options, { deleted: slug }, `Deleted ${slug}.`);
}
