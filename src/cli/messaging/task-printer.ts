import { applyChunk } from '../../protocol/artifacts.js';
import { isFilePart, joinTextParts } from '../../protocol/parts.js';
import {
  formatState,
  isInterrupted,
  isTerminal,
  isTerminalOrInterrupted,
  State,
} from '../../protocol/states.js';
import type {
  Artifact,
  ArtifactChunk,
  Part,
  StreamResponse,
  Task,
  TaskStatus,
} from '../../protocol/types.js';
import { ExitCode, printDiagnostic, printText } from '../output.js';
import { saveFilePart } from './files.js';

export function getExitCode(state: State): number {
  if (state === State.completed) return ExitCode.ok;
  return isInterrupted(state) ? ExitCode.inputRequired : ExitCode.failed;
}

interface TaskPrinterOptions {
  /** Prints text as it arrives. An artifact may be replaced later, so this suits no file or pipe. */
  isLive: boolean;
  /** Without it, files are not saved, and only their names and sizes are printed. */
  outputDirectory?: string;
}

/** Prints a task's results to standard output, and its progress to standard error. */
export class TaskPrinter {
  private readonly artifacts = new Map<string, Artifact>();
  /** The text that has been printed, by artifact id. */
  private readonly printedTexts = new Map<string, string>();
  /** Each artifact's content at the end of the last turn, so that the next does not repeat it. */
  private readonly printedSnapshots = new Map<string, string>();
  /** The artifact whose text is on the current line, if that line has no newline yet. */
  private currentLineArtifactId?: string;
  private status?: Pick<TaskStatus, 'state' | 'message'>;

  constructor(private readonly options: TaskPrinterOptions) {}

  handleEvent(event: StreamResponse): void {
    if ('message' in event) this.status = { state: State.completed, message: event.message };
    else if ('artifactUpdate' in event) this.handleChunk(event.artifactUpdate);
    else if ('statusUpdate' in event) this.handleStatus(event.statusUpdate.status);
    else this.handleTask(event.task);
  }

  /** Prints everything that has not been printed yet. Call it when a turn has ended. */
  printOutcome(task?: Task): void {
    if (task) this.handleTask(task);
    const artifacts = this.artifacts
      .values()
      .filter(({ metadata }) => metadata?.superseded !== true)
      .toArray();
    for (const artifact of artifacts) this.printArtifactIfChanged(artifact);
    this.endLine();
    this.printFinalStatus(artifacts);
  }

  private handleTask({ artifacts = [], status }: Task): void {
    for (const artifact of artifacts) this.handleChunk({ artifact });
    this.handleStatus(status);
  }

  private handleChunk(chunk: ArtifactChunk): void {
    const { artifactId, parts = [] } = chunk.artifact;
    applyChunk(this.artifacts, { ...chunk, artifact: { ...chunk.artifact, parts } }, true);
    if (!this.options.isLive) return;
    const text = concatenateText(parts);
    if (!chunk.append) return this.printArtifactText(artifactId, text);
    this.printedTexts.set(artifactId, (this.printedTexts.get(artifactId) ?? '') + text);
    this.writeText(artifactId, text);
  }

  private handleStatus(status: TaskStatus): void {
    const { state, message } = status;
    const isNewMessage = message && message.messageId !== this.status?.message?.messageId;
    this.status = status;
    // Messages with `metadata.artifact` are a child task's chunks, which would flood the progress.
    if (!isNewMessage || isTerminalOrInterrupted(state) || message.metadata?.artifact) return;
    const { path } = message.metadata ?? {};
    const text = joinTextParts(message.parts ?? []);
    if (!text) return;
    this.endLine();
    const prefix = Array.isArray(path) ? `${path.join(' › ')}: ` : '';
    printDiagnostic(`… ${prefix}${text}`);
  }

  private printArtifactIfChanged({ artifactId, parts }: Artifact): void {
    const text = concatenateText(parts);
    const snapshot = JSON.stringify([text, parts.filter((part) => part.text === undefined)]);
    if (this.printedSnapshots.get(artifactId) === snapshot) return;
    this.printedSnapshots.set(artifactId, snapshot);
    this.printArtifactText(artifactId, text);
    this.printNonTextParts(parts);
  }

  private printFinalStatus(artifacts: Artifact[]): void {
    const { state = State.working, message } = this.status ?? {};
    if (!isTerminalOrInterrupted(state)) return;
    const parts = message?.parts ?? [];
    const text = joinTextParts(parts);
    if (isTerminal(state) && state !== State.completed) {
      return printDiagnostic(`${formatState(state)}: ${text || 'no reason was given'}`);
    }
    if (text && !artifacts.some((artifact) => concatenateText(artifact.parts) === text)) {
      // If a completed task has artifacts, they are its result and the message is informational.
      if (state === State.completed && artifacts.length > 0) printDiagnostic(text);
      else printText(text);
    }
    this.printNonTextParts(parts);
  }

  /** Prints the rest of `text` if it extends the printed text, and otherwise all of it on a new line. */
  private printArtifactText(artifactId: string, text: string): void {
    const printedText = this.printedTexts.get(artifactId) ?? '';
    this.printedTexts.set(artifactId, text);
    if (text.startsWith(printedText)) {
      this.writeText(artifactId, text.slice(printedText.length));
    } else {
      this.endLine();
      this.writeText(artifactId, text);
    }
  }

  private writeText(artifactId: string, text: string): void {
    if (!text) return;
    if (this.currentLineArtifactId !== artifactId) this.endLine();
    printText(text, '');
    this.currentLineArtifactId = text.endsWith('\n') ? undefined : artifactId;
  }

  private printNonTextParts(parts: Part[]): void {
    const { outputDirectory } = this.options;
    for (const part of parts.filter(({ text }) => text === undefined)) {
      this.endLine();
      if (!isFilePart(part)) {
        printText(JSON.stringify(part.data, null, 2));
      } else if (part.url) {
        printText(part.url);
      } else if (outputDirectory) {
        printDiagnostic(`Saved ${saveFilePart(part, outputDirectory)}`);
      } else {
        const byteCount = Buffer.byteLength(part.raw ?? '', 'base64');
        printText(`[${part.filename ?? 'A file'}, ${byteCount} bytes]`);
      }
    }
  }

  private endLine(): void {
    if (this.currentLineArtifactId !== undefined) printText('');
    this.currentLineArtifactId = undefined;
  }
}

/** Joins text parts without a separator, because they are chunks of one text. */
function concatenateText(parts: Part[]): string {
  return parts.map((part) => part.text ?? '').join('');
}
