import { extension, lookup } from 'mime-types';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, parse } from 'node:path';
import { getErrorCode, getErrorMessage } from '../../common/error-utils.js';
import type { Part } from '../../protocol/types.js';
import { CliError } from '../output.js';

/** In code points. A longer name loses its start, so that it keeps its extension. */
const MAX_FILENAME_LENGTH = 60;

export function readFilePart(path: string): Part {
  try {
    const raw = readFileSync(path).toString('base64');
    return { raw, filename: basename(path), mediaType: lookup(path) || 'application/octet-stream' };
  } catch (error) {
    throw new CliError(`${path} cannot be read: ${getErrorMessage(error)}`);
  }
}

/**
 * Saves a file in `directory`. If its name exists, a number is appended: nothing is overwritten.
 *
 * @returns The path of the new file.
 */
export function saveFilePart(
  { raw = '', filename = '', mediaType = '' }: Part,
  directory: string,
): string {
  const { name, ext } = parse(
    sanitizeFilename(filename) || `file.${extension(mediaType) || 'bin'}`,
  );
  for (let copyNumber = 1; ; copyNumber++) {
    const path = join(directory, `${name}${copyNumber > 1 ? `-${copyNumber}` : ''}${ext}`);
    try {
      mkdirSync(directory, { recursive: true });
      writeFileSync(path, Buffer.from(raw, 'base64'), { flag: 'wx' });
      return path;
    } catch (error) {
      const fileExists =
        getErrorCode(error) === 'EEXIST' && (error as NodeJS.ErrnoException).syscall === 'open';
      if (!fileExists) throw new CliError(`${path} cannot be saved: ${getErrorMessage(error)}`);
    }
  }
}

/** The agent chooses `filename`, so it must not name another directory or a hidden file. */
function sanitizeFilename(filename: string): string {
  const name = basename(filename.replaceAll('\\', '/')).replace(/[\p{C}:*?"<>|]|^[.\s-]+/gu, '');
  return [...name].slice(-MAX_FILENAME_LENGTH).join('').replace(/^\.+/, '');
}
