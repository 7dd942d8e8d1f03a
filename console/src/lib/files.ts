import type { Part } from '../../../src/protocol/types';

/** Reads a file into an A2A part with base64 content. */
export function readFileAsPart(file: File): Promise<Part> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error);
    reader.onload = () =>
      resolve({
        raw: String(reader.result).split(',')[1] ?? '',
        filename: file.name,
        mediaType: file.type || undefined,
      });
    reader.readAsDataURL(file);
  });
}

/**
 * Saves untrusted content as a file. The media type is always `application/octet-stream`, so that
 * the browser never renders the content in the console's origin.
 */
export function downloadFile(base64: string, filename = 'file'): void {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: filename }).click();
  URL.revokeObjectURL(href);
}
