import { Route, Routes } from 'react-router';
import { AgentDetailPage } from './pages/agents/agent-detail-page';
import { AgentEditorPage } from './pages/agents/agent-editor-page';
import { AgentListPage } from './pages/agents/agent-list-page';
import { AuditLogPage } from './pages/audit/audit-log-page';
import { ClientDetailPage } from './pages/clients/client-detail-page';
import { ClientListPage } from './pages/clients/client-list-page';
import { McpServersPage } from './pages/connections/mcp-servers-page';
import { ModelsPage } from './pages/connections/models-page';
import { JobDashboardRedirect } from './pages/job-dashboard-redirect';
import { NotFoundPage } from './pages/not-found-page';
import { OverviewPage } from './pages/overview/overview-page';
import { PlaygroundPage } from './pages/playground/playground-page';
import { TaskDetailPage } from './pages/tasks/task-detail-page';
import { TaskListPage } from './pages/tasks/task-list-page';
import { WebhookListPage } from './pages/webhooks/webhook-list-page';

export function AppRoutes() {
  return (
    <Routes>
      <Route index element={<OverviewPage />} />
      <Route path="tasks" element={<TaskListPage />} />
      <Route path="tasks/:id" element={<TaskDetailPage />} />
      <Route path="agents" element={<AgentListPage />} />
      <Route path="new-agent" element={<AgentEditorPage />} />
      <Route path="agents/:slug" element={<AgentDetailPage />} />
      <Route path="agents/:slug/edit" element={<AgentEditorPage />} />
      <Route path="playground/:slug?" element={<PlaygroundPage />} />
      <Route path="webhooks" element={<WebhookListPage />} />
      <Route path="models" element={<ModelsPage />} />
      <Route path="mcp-servers" element={<McpServersPage />} />
      <Route path="clients" element={<ClientListPage />} />
      <Route path="clients/:id" element={<ClientDetailPage />} />
      <Route path="audit" element={<AuditLogPage />} />
      <Route path="jobs" element={<JobDashboardRedirect />} />
      <Route path="*" element={<NotFoundPage />} />
    </Routes>
  );
}
