import { useNavigate } from 'react-router';
import { Card } from '../../components/card';
import { Form } from '../../components/form/form';
import type { FormValues } from '../../components/form/types';
import { useSlugs } from '../../hooks/use-slugs';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { assertSlugAvailable, parseSlug } from '../../lib/validation';
import { type AgentKind, buildAgentSections } from './agent-fields';

interface AgentFormProps {
  kind: AgentKind;
  initialValues: FormValues;
  /** The agent to update. Undefined to register a new one. */
  slug?: string;
}

export function AgentForm({ kind, initialValues, slug }: AgentFormProps) {
  const navigate = useNavigate();
  const registeredSlugs = {
    agents: useSlugs('agents'),
    models: useSlugs('models'),
    mcpServers: useSlugs('mcp-servers'),
  };

  async function saveAgent(values: FormValues) {
    const params = { path: { slug: slug ?? parseSlug(values.slug) } };
    const lookup = api.GET('/admin/v1/agents/{slug}', { params });
    if (slug) {
      const currentAgent = await unwrapResponse(lookup);
      if (currentAgent.revision !== (values.revision ?? initialValues.revision))
        throw new Error(
          'This agent was changed while you were editing it. Reload the page to edit the latest revision.',
        );
    } else {
      await assertSlugAvailable(lookup);
    }
    const body = { ...values, config: values.config ?? {} } as Schemas['AgentDefinition'];
    return unwrapResponse(api.PUT('/admin/v1/agents/{slug}', { params, body }));
  }

  return (
    <Card>
      <Form
        initialValues={initialValues}
        getSections={(values) =>
          buildAgentSections({ kind, registeredSlugs, values, isNew: !slug })
        }
        submitLabel={slug ? 'Save as a new revision' : 'Register'}
        onSubmit={saveAgent}
        onSuccess={(agent) => navigate(`/agents/${agent.slug}`)}
        onCancel={() => navigate(slug ? `/agents/${slug}` : '/agents')}
      />
    </Card>
  );
}
