import { Link } from 'react-router';
import { formatShortId } from '../lib/format';

export function TaskLink({ id }: { id: string }) {
  return (
    <Link to={`/tasks/${id}`} className="mono" title={id}>
      {formatShortId(id)}
    </Link>
  );
}
