import { sortTopologically } from '../../../src/agent-kinds/workflow/graph';

/** Dimensions in CSS pixels. A column and a row include the gap after their node. */
export const NODE_WIDTH = 156;
export const NODE_HEIGHT = 56;
const COLUMN_WIDTH = 204;
const ROW_HEIGHT = 70;
const CONTROL_POINT_OFFSET = 30;

/** The top left corner of a node. */
export interface Position {
  x: number;
  y: number;
}

interface WorkflowLayout {
  positions: Map<string, Position>;
  width: number;
  height: number;
}

/** Puts each step in the column after its last dependency, and centers each column vertically. */
export function computeWorkflowLayout(steps: { id: string; needs: string[] }[]): WorkflowLayout {
  const dependenciesById = new Map(steps.map((step) => [step.id, step.needs]));
  const columnIndexById = new Map<string, number>();
  const columns: string[][] = [];
  for (const stepId of sortTopologically(dependenciesById)) {
    const dependencyColumns = (dependenciesById.get(stepId) ?? []).map(
      (dependencyId) => columnIndexById.get(dependencyId) ?? 0,
    );
    const columnIndex = Math.max(-1, ...dependencyColumns) + 1;
    columnIndexById.set(stepId, columnIndex);
    (columns[columnIndex] ??= []).push(stepId);
  }

  const rowCount = Math.max(...columns.map(({ length }) => length));
  const positions = new Map<string, Position>();
  columns.forEach((stepIds, columnIndex) => {
    const rowOffset = (rowCount - stepIds.length) / 2;
    stepIds.forEach((stepId, rowIndex) =>
      positions.set(stepId, {
        x: columnIndex * COLUMN_WIDTH,
        y: (rowOffset + rowIndex) * ROW_HEIGHT,
      }),
    );
  });
  return {
    positions,
    width: (columns.length - 1) * COLUMN_WIDTH + NODE_WIDTH,
    height: (rowCount - 1) * ROW_HEIGHT + NODE_HEIGHT,
  };
}

/** Returns the SVG path of a Bézier curve from the right of `source` to the left of `target`. */
export function buildEdgePath(source: Position, target: Position): string {
  const startX = source.x + NODE_WIDTH;
  const startY = source.y + NODE_HEIGHT / 2;
  const endX = target.x;
  const endY = target.y + NODE_HEIGHT / 2;
  // An edge that skips a column arcs upward to avoid that column's nodes.
  const arcHeight = target.x - source.x > COLUMN_WIDTH ? NODE_HEIGHT : 0;
  const firstControlPoint = `${startX + CONTROL_POINT_OFFSET} ${startY - arcHeight}`;
  const secondControlPoint = `${endX - CONTROL_POINT_OFFSET} ${endY - arcHeight}`;
  return `M${startX} ${startY}C${firstControlPoint} ${secondControlPoint} ${endX} ${endY}`;
}
