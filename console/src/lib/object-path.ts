/** Immutable access to nested values by paths such as `config.steps[0].id`. */

type Container = Record<string, unknown> | undefined;

function parsePath(path: string): string[] {
  return path.match(/[^.[\]]+/g) ?? [];
}

export function getAtPath(root: unknown, path: string): unknown {
  return parsePath(path).reduce((parent, key) => (parent as Container)?.[key], root);
}

/**
 * Returns a copy of `root` with `value` at `path`. An undefined `value` deletes the property.
 * Objects that become empty are deleted too, so that a form omits a blank group of fields.
 */
export function setAtPath(root: unknown, path: string, value: unknown): unknown {
  const [key, ...remainingKeys] = parsePath(path);
  if (key === undefined) return value;
  const child = setAtPath((root as Container)?.[key], remainingKeys.join('.'), value);
  if (Array.isArray(root)) return root.with(Number(key), child ?? {});
  const copy = { ...(root as Container), [key]: child };
  if (child === undefined) delete copy[key];
  return Object.keys(copy).length > 0 ? copy : undefined;
}

/** Returns true if `path` is `parentPath` or one of its descendants. */
export function isPathWithin(path: string, parentPath: string): boolean {
  return (
    path === parentPath || path.startsWith(`${parentPath}.`) || path.startsWith(`${parentPath}[`)
  );
}
