import { hash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { getErrorMessage } from '../../common/error-utils.js';
import { ValidationError } from '../../common/errors.js';
import { EXAMPLES_DIRECTORY } from '../../infrastructure/config/settings.js';
import { type Import, listImports } from './list-imports.js';
import {
  isPackageFile,
  isRelativeSpecifier,
  listCandidatePaths,
  type ModuleCode,
  type SourceFile,
  toRelativePath,
} from './module-code.js';

const MAX_CODE_MEGABYTES = 64;
const NOT_FOUND_TEXT = 'was not found in BATON_AGENTS_DIR';

/** A file to read. `path` is its real path. */
interface PendingFile {
  name: string;
  path: string;
}

export function createModuleError(description: string): ValidationError {
  return ValidationError.forField('config.module', description);
}

export function createModuleNotFoundError(module: string, directory: string): ValidationError {
  return createModuleError(`${module} ${NOT_FOUND_TEXT} (${directory})`);
}

/** Tests the message, because an error from a worker arrives as text. */
export function isModuleNotFoundError(error: unknown): boolean {
  return error instanceof ValidationError && error.message.includes(NOT_FOUND_TEXT);
}

/**
 * Returns the real path of a module, or `undefined` if it is not a file.
 *
 * @throws ValidationError if `..` or a symbolic link leads outside `agentsDirectory`.
 */
export async function findModulePath(
  module: string,
  agentsDirectory: string,
): Promise<string | undefined> {
  const root = await realpath(agentsDirectory).catch(() => agentsDirectory);
  const path = resolve(root, module);
  const realPath = await findRealFile(path);
  for (const relativePath of [relative(root, path), relative(root, realPath ?? path)]) {
    if (relativePath.split(sep)[0] === '..' || isAbsolute(relativePath))
      throw createModuleError(`${module} is outside BATON_AGENTS_DIR`);
  }
  return realPath;
}

/**
 * Reads a module and the files that it imports, without running them. The digest does not depend
 * on the location of `agentsDirectory`.
 *
 * @returns `undefined` if the module does not exist.
 * @throws ValidationError if a file has a syntax error, or a static import names no file.
 */
export async function readModuleCode(
  module: string,
  agentsDirectory: string,
): Promise<ModuleCode | undefined> {
  const path = await findModulePath(module, agentsDirectory);
  if (!path) return undefined;
  const root = await realpath(agentsDirectory);
  const name = relative(root, resolve(root, module)).replaceAll(sep, '/');
  const files = await readSourceFiles({ name, path }).catch((error: unknown) => {
    throw createModuleError(`${module} failed to load: ${getErrorMessage(error)}`);
  });
  const isExample = agentsDirectory === EXAMPLES_DIRECTORY;
  return { digest: hash('sha256', JSON.stringify(files)), files, isExample };
}

async function readSourceFiles(entry: PendingFile): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  // The iteration also visits the entries that the loop adds.
  const pathsByName = new Map([[entry.name, entry.path]]);
  let byteCount = 0;
  for (const [name, path] of pathsByName) {
    byteCount += (await stat(path)).size;
    if (byteCount > MAX_CODE_MEGABYTES * 2 ** 20)
      throw new Error(`its files exceed ${MAX_CODE_MEGABYTES} MB; import large code as a package`);
    const source = new TextDecoder().decode(await readFile(path));
    const { format, imports } = await listImports(path, source);
    const file: SourceFile = { name, format, source };
    // esbuild reports imports in no fixed order, and the digest must not depend on it.
    for (const item of imports.toSorted(compareImports)) {
      const imported = await resolveImport(item, { name, path });
      if (!imported || isPackageFile(imported.name)) continue;
      if (pathsByName.getOrInsert(imported.name, imported.path) !== imported.path)
        throw new Error(`symbolic links give two of its files the name ${imported.name}`);
      if (imported.isAlias) (file.aliases ??= {})[item.specifier] = imported.name;
    }
    files.push(file);
  }
  return files;
}

function compareImports(left: Import, right: Import): number {
  if (left.specifier === right.specifier) return Number(left.isRequire) - Number(right.isRequire);
  return left.specifier < right.specifier ? -1 : 1;
}

/** @returns `undefined` for a package, and for a missing file that is not imported statically. */
async function resolveImport(
  { specifier, isRequire, isStatic }: Import,
  parent: PendingFile,
): Promise<(PendingFile & { isAlias?: true }) | undefined> {
  const directory = dirname(parent.path);
  const toName = (relativePath: string) => posix.join(posix.dirname(parent.name), relativePath);
  const isRelative = isRelativeSpecifier(specifier);
  if (isRelative) {
    const relativePath = toRelativePath(specifier, isRequire);
    if (isPackageFile(relativePath)) return undefined;
    for (const candidate of listCandidatePaths(relativePath, isRequire)) {
      const path = await findRealFile(join(directory, candidate));
      if (path) return { name: toName(candidate), path };
    }
    if (isStatic) throw new Error(`${parent.name} imports "${specifier}", which was not found`);
  }
  if (!specifier.startsWith('#') && !(isRelative && isRequire)) return undefined;
  try {
    const path = createRequire(parent.path).resolve(specifier);
    if (!isAbsolute(path)) return undefined;
    return { name: toName(relative(directory, path).replaceAll(sep, '/')), path, isAlias: true };
  } catch {
    return undefined;
  }
}

async function findRealFile(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? realpath(path) : undefined;
}
