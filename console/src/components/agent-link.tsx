import { Link } from 'react-router';

export function AgentLink({ slug }: { slug: string }) {
  return <Link to={`/agents/${slug}`}>{slug}</Link>;
}
