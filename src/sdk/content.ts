import type { Artifact, Message, Metadata, Part } from '../protocol/types.js';

/**
 * One part of a message or an artifact: a string, which is a text part, or an A2A part with `text`,
 * `data`, `url` or `raw`.
 */
export type Piece =
  | string
  | (Omit<Part, 'raw'> & {
      /** The content of a file, as bytes or as a base64 string. */
      raw?: string | Uint8Array;
    });

/**
 * The content of a message or an artifact: one {@link Piece} or several.
 *
 * @example
 * ```ts
 * const report: Content = [
 *   'Two rows were exported.',
 *   { data: { rowCount: 2 } },
 *   { raw: Buffer.from('a\nb\n'), filename: 'rows.csv', mediaType: 'text/csv' },
 * ];
 * ```
 */
export type Content = Piece | Piece[];

/** A file part of a message or of a call's result. It has either `bytes` or `url`. */
export interface InputFile {
  /** The name that the sender gave the file, if any. It is not sanitized for use as a path. */
  filename?: string;
  /** The file's media type, such as `image/png`. It is not checked against the content. */
  mediaType: string;
  /** The decoded content of an inline file. */
  bytes?: Buffer;
  /** The location of a file that was sent by reference. Baton does not fetch it for the agent. */
  url?: string;
}

/** A list of parts, grouped by type. Each group keeps the order of the parts. */
export interface Contents {
  /** The text parts, joined by line breaks. It is empty if there are none. */
  readonly text: string;
  /** The values of the data parts. */
  readonly data: unknown[];
  /** The file parts. They are decoded on first access. */
  readonly files: InputFile[];
}

/** A message from the caller, together with the parameters of the request that sent it. */
export interface Input extends Contents {
  /** The complete message, in the format of A2A 1.0 whatever {@link version} is. */
  readonly message: Message;
  /** The metadata of the request. That of the message is `message.metadata`. */
  readonly metadata: Metadata | undefined;
  /** The media types that the caller accepts as output. It is empty if the caller named none. */
  readonly acceptedOutputModes: string[];
  /** The URIs of the agent's declared extensions that the caller activated. */
  readonly extensions: string[];
  /** The A2A version of the request: `1.0` or `0.3`. */
  readonly version: string;
}

/**
 * The fields of an artifact other than its parts, for `Turn.artifact`. All are optional, and
 * `artifactId` defaults to a random UUID.
 */
export type ArtifactDetails = Partial<Omit<Artifact, 'parts'>>;
