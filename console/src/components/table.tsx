import type { ReactNode } from 'react';
import { EmptyState } from './empty-state';

export interface Column<Row> {
  /** Unique within the table. Empty for a column of row actions. */
  header: string;
  renderCell: (row: Row) => ReactNode;
  align?: 'right';
  hidden?: boolean;
}

export interface TableProps<Row> {
  rows: Row[];
  columns: Column<Row>[];
  emptyMessage: ReactNode;
  /** Defaults to the row's index. */
  getRowKey?: (row: Row) => string;
}

export function Table<Row>({ rows, columns, emptyMessage, getRowKey }: TableProps<Row>) {
  if (rows.length === 0) return <EmptyState>{emptyMessage}</EmptyState>;
  const visibleColumns = columns.filter(({ hidden }) => !hidden);
  return (
    <div className="scroll-x">
      <table>
        <thead>
          <tr>
            {visibleColumns.map(({ header, align }) => (
              <th key={header} className={align && 'align-right'}>
                {header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={getRowKey?.(row) ?? index}>
              {visibleColumns.map(({ header, renderCell, align }) => (
                <td key={header} className={align && 'align-right'}>
                  {renderCell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
