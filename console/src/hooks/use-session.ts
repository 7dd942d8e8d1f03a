import { useQuery } from '@tanstack/react-query';
import { sendRequest } from '../lib/api';
import { SESSION_QUERY_KEY } from '../lib/query-client';

export interface User {
  name: string;
  role: 'operator' | 'admin';
}

interface Session {
  /** Whether single sign-on is configured. */
  sso: boolean;
  /** Undefined when signed out. */
  user?: User;
}

async function fetchSession(): Promise<Session> {
  const response = await sendRequest('/admin/session');
  return (await response.json()) as Session;
}

export function useSession() {
  return useQuery({ queryKey: [SESSION_QUERY_KEY], queryFn: fetchSession, staleTime: 60_000 });
}

export function useIsAdmin(): boolean {
  return useSession().data?.user?.role === 'admin';
}
