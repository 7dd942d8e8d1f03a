import { getMediaType } from '../../protocol/media-types.js';
import { isDataPart, isFilePart, joinTextParts } from '../../protocol/parts.js';
import { flattenParts } from '../../protocol/results.js';
import type { Part } from '../../protocol/types.js';
import type { CallResult } from '../../sdk/calls.js';

/** The result of a step or of one `forEach` item. It is stored, so fields may only be added. */
export interface StepOutcome {
  state: 'completed' | 'failed' | 'rejected' | 'skipped';
  artifacts?: CallResult['artifacts'];
  error?: string;
  /** The outcome of each item of a `forEach` step. */
  items?: StepOutcome[];
  /** The caller's decision in an approval step. */
  verdict?: { approved: boolean; comment: string };
  /** The ID of the task that ran the step. In a retry, that may be an earlier task. */
  ranIn?: string;
  /** The artifacts were streamed to the task `ranIn` while the step ran. */
  streamed?: boolean;
}

/** Ends the workflow, because a step without `onFailure: continue` failed or was declined. */
export class StepFailedError extends Error {
  constructor(
    message: string,
    readonly isDeclined: boolean,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The fields of the object that `toTemplateView` returns. */
export const TEMPLATE_VIEW_FIELDS = ['text', 'data', 'files', 'state', 'error', 'items'];

/** Maps each entry of a template view's `files` to its original part. */
const partsByFileView = new WeakMap<object, Part>();
/** Distinguishes template views from a caller's data that has the same fields. */
const statesByView = new WeakMap<object, StepOutcome['state']>();

export function getArtifacts({ artifacts = [], items }: StepOutcome): CallResult['artifacts'] {
  return items ? items.flatMap(getArtifacts) : artifacts;
}

export function getOutputParts(outcome: StepOutcome): Part[] {
  return flattenParts(getArtifacts(outcome));
}

/** Builds the value of `input` or `steps.<id>` in a template. */
export function toTemplateView(outcome: StepOutcome): object {
  const { state, error, items, verdict } = outcome;
  const parts = getOutputParts(outcome);
  const data = parts.filter(isDataPart).map((part) => part.data);
  const files = parts.filter(isFilePart).map((part) => {
    const fileView = { filename: part.filename, mediaType: getMediaType(part), url: part.url };
    partsByFileView.set(fileView, part);
    return fileView;
  });
  const isEmpty = state === 'skipped' || items?.length === 0;
  const hasText = isEmpty || parts.some((part) => part.text !== undefined);
  const view = {
    text: hasText ? joinTextParts(parts) : undefined,
    data: verdict ?? (items || data.length > 1 ? data : data[0]),
    files,
    state,
    error,
    items: items?.map(toTemplateView),
  };
  statesByView.set(view, state);
  return view;
}

/** Whether a template may read `field` as empty: any field of a skipped step, and any `error`. */
export function isOptionalField(view: unknown, field: unknown): boolean {
  const state = statesByView.get(view as object);
  return state === 'skipped' || (state !== undefined && field === 'error');
}

/** Converts a `forEach` item to a text, file or data part. */
export function toItemPart(item: unknown): Part {
  if (typeof item === 'string') return { text: item };
  return partsByFileView.get(item as object) ?? { data: item };
}
