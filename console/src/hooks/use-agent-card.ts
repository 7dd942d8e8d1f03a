import { useQuery } from '@tanstack/react-query';
import { sendRequest } from '../lib/api';
import { readJson } from '../lib/json';

/** The fields of an A2A agent card that the console uses. */
export interface AgentCard {
  name: string;
  description: string;
  capabilities: { streaming?: boolean };
  skills: { id: string; name: string; description: string; examples?: string[] }[];
}

async function fetchAgentCard(slug: string): Promise<AgentCard> {
  const path = `/a2a/${encodeURIComponent(slug)}/.well-known/agent-card.json`;
  const response = await sendRequest(path, {
    headers: { 'A2A-Version': '1.0' },
    cache: 'no-cache',
  });
  return readJson<AgentCard>(response);
}

export function useAgentCard(slug: string) {
  return useQuery({ queryKey: ['agent-card', slug], queryFn: () => fetchAgentCard(slug) });
}
