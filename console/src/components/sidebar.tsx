import { useMutation } from '@tanstack/react-query';
import { Link, NavLink } from 'react-router';
import logoUrl from '../assets/logo.svg';
import type { User } from '../hooks/use-session';
import { JOB_DASHBOARD_URL, sendRequest } from '../lib/api';
import { ErrorAlert } from './error-alert';

interface SidebarProps {
  user: User;
  isDarkTheme: boolean;
  onToggleTheme: () => void;
}

export function Sidebar({ user, isDarkTheme, onToggleTheme }: SidebarProps) {
  const signOutMutation = useMutation({
    mutationFn: () => sendRequest('/admin/session', { method: 'DELETE' }),
    onSuccess: () => location.assign(document.baseURI),
  });
  const isAdmin = user.role === 'admin';

  return (
    <nav aria-label="Main">
      <Link to="/" className="brand">
        <img src={logoUrl} alt="" /> Baton
      </Link>
      <NavLink to="/" end>
        Overview
      </NavLink>
      <NavLink to="/tasks">Tasks</NavLink>
      <NavLink to="/agents">Agents</NavLink>
      <NavLink to="/playground">Playground</NavLink>
      <NavLink to="/webhooks">Webhooks</NavLink>
      <a href={JOB_DASHBOARD_URL}>Jobs ↗</a>
      <p>Settings</p>
      <NavLink to="/models">Models</NavLink>
      <NavLink to="/mcp-servers">MCP servers</NavLink>
      {isAdmin && <NavLink to="/clients">Clients</NavLink>}
      {isAdmin && <NavLink to="/audit">Audit log</NavLink>}
      <footer>
        <span>
          <strong>{user.name}</strong> <small>{user.role}</small>
        </span>
        <button onClick={onToggleTheme}>{isDarkTheme ? 'Light' : 'Dark'} theme</button>
        <button onClick={() => signOutMutation.mutate()}>Sign out</button>
        <ErrorAlert error={signOutMutation.error} />
      </footer>
    </nav>
  );
}
