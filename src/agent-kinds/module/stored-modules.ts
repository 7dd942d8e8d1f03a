import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, posix, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  isPackageFile,
  isRelativeSpecifier,
  listCandidatePaths,
  type SourceFile,
  toRelativePath,
} from './module-code.js';

/** Resolves imports among the stored files of one revision, at the paths that they have on this node. */
export class StoredModules {
  readonly entryPath: string;
  private readonly root: string;
  private readonly filesByPath = new Map<string, SourceFile>();
  private readonly pathsByName = new Map<string, string>();

  constructor(files: SourceFile[], agentsDirectory: string) {
    this.root = toRealPath(resolve(agentsDirectory));
    for (const file of files) {
      // As in Node.js, a module is at its real path, unless a different file already is.
      const linkPath = resolve(this.root, file.name);
      const realPath = toRealPath(linkPath);
      const isSameFile = this.filesByPath.getOrInsert(realPath, file).source === file.source;
      if (!isSameFile) this.filesByPath.set(linkPath, file);
      this.pathsByName.set(file.name, isSameFile ? realPath : linkPath);
    }
    [this.entryPath = ''] = this.pathsByName.values();
  }

  findFile(path: string): SourceFile | undefined {
    return this.filesByPath.get(path);
  }

  /** @throws Error if the file is not stored, because the one on disk may be another version. */
  getFile(path: string): SourceFile {
    const file = this.findFile(path);
    if (file) return file;
    const message = `${relative(this.root, path)} is not among the files that the agent's revision stores. Import it with a relative specifier that is a literal, or a template such as \`./plugins/\${name}.js\`.`;
    throw Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND' });
  }

  /**
   * @returns The path of one of the agent's own files, even if it is not stored, or `undefined` for
   *   a package. An absolute path outside the agents' directory counts as a package.
   */
  resolvePath(specifier: string, parentPath: string, isRequire: boolean): string | undefined {
    const parent = this.findFile(parentPath);
    if (parent?.aliases && Object.hasOwn(parent.aliases, specifier))
      return this.pathsByName.get(parent.aliases[specifier] ?? '');

    if (isRelativeSpecifier(specifier)) {
      const parentName = parent?.name ?? this.toName(parentPath);
      const name = posix.join(posix.dirname(parentName), toRelativePath(specifier, isRequire));
      const storedPath = listCandidatePaths(name, isRequire)
        .map((candidate) => this.pathsByName.get(posix.normalize(candidate)))
        .find(Boolean);
      return storedPath ?? (isPackageFile(name) ? undefined : resolve(this.root, name));
    }

    const path = specifier.startsWith('file:') ? fileURLToPath(specifier) : specifier;
    if (!isAbsolute(path)) return undefined;
    const storedPath = listCandidatePaths(path, isRequire).find((item) => this.findFile(item));
    const name = this.toName(path);
    return storedPath ?? (name.startsWith('../') || isPackageFile(name) ? undefined : path);
  }

  private toName(path: string): string {
    return relative(this.root, path).replaceAll(sep, '/');
  }
}

function toRealPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
