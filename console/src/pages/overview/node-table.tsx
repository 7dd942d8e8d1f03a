import { RelativeTime } from '../../components/relative-time';
import { StatusBadge } from '../../components/status-badge';
import { Table } from '../../components/table';
import type { Schemas } from '../../lib/api';

export function NodeTable({ nodes }: { nodes: Schemas['Overview']['nodes'] }) {
  return (
    <Table
      rows={nodes}
      emptyMessage="No node has reported yet."
      columns={[
        { header: 'Node', renderCell: (node) => <span className="mono">{node.name}</span> },
        { header: 'State', renderCell: (node) => <StatusBadge status={node.up ? 'up' : 'down'} /> },
        {
          header: 'Role',
          renderCell: (node) => <span title={`Version ${node.version}`}>{node.role}</span>,
        },
        { header: 'Started', renderCell: (node) => <RelativeTime timestamp={node.startedAt} /> },
        {
          header: 'Tasks / slots',
          align: 'right',
          renderCell: (node) => (node.slots ? `${node.running} / ${node.slots}` : '–'),
        },
      ]}
    />
  );
}
