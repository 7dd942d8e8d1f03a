const MAX_REJECTED_CALLS = 1000;

/** Notifies an agent's code that its run has ended, and rejects the calls that it makes later. */
export class RunAbortController extends AbortController {
  /** The listener of `turn.onStop`. It is called at most once, after those of `signal`. */
  stopListener?: () => void;
  private rejectedCallCount = 0;

  /** @param name The `name` of the `DOMException` that becomes `signal.reason`. */
  abortRun(message: string, name = 'AbortError'): void {
    const { stopListener } = this;
    this.stopListener = undefined;
    this.abort(new DOMException(message, name));
    stopListener?.();
  }

  /**
   * Rejects with the abort reason. Code that catches the rejections in a loop would block the event
   * loop forever, so after `MAX_REJECTED_CALLS` calls the promise never settles.
   */
  rejectCall(): Promise<never> {
    if (++this.rejectedCallCount > MAX_REJECTED_CALLS) return new Promise(() => {});
    const reason = this.signal.reason as Error | undefined;
    return Promise.reject(reason ?? new Error('The turn has ended.'));
  }
}
