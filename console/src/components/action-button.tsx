import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useExclusiveMutation } from '../hooks/use-exclusive-mutation';
import { Dialog } from './dialog';
import { ErrorAlert } from './error-alert';

interface ActionButtonProps<Result> {
  label: string;
  action: () => Promise<Result>;
  onSuccess?: (result: Result) => unknown;
  /** Marks the action as destructive: it runs only after the user confirms this message. */
  confirmMessage?: string;
  /** The content of a dialog in which the user confirms an action that is not destructive. */
  children?: ReactNode;
}

/** Runs `action` as a mutation, and displays its error in a dialog. */
export function ActionButton<Result>({
  label,
  action,
  onSuccess,
  confirmMessage,
  children,
}: ActionButtonProps<Result>) {
  const [isConfirming, setIsConfirming] = useState(false);
  const queryClient = useQueryClient();
  const confirmation = confirmMessage ? <p>{confirmMessage}</p> : children;
  const mutation = useExclusiveMutation({
    mutationFn: action,
    onSuccess: (result) => {
      setIsConfirming(false);
      onSuccess?.(result);
    },
  });

  function closeDialog() {
    setIsConfirming(false);
    // The action may have failed because the page is out of date.
    if (mutation.error) void queryClient.invalidateQueries();
    mutation.reset();
  }

  return (
    <>
      <button
        className={confirmMessage ? 'danger' : undefined}
        disabled={mutation.isPending}
        onClick={() => (confirmation ? setIsConfirming(true) : mutation.mutate())}
      >
        {label}
      </button>
      {(isConfirming || mutation.error) && (
        <Dialog title={label} onClose={closeDialog}>
          {isConfirming && confirmation}
          <ErrorAlert error={mutation.error} />
          <footer className="row">
            <button onClick={closeDialog}>Close</button>
            {isConfirming && (
              <button
                className={confirmMessage ? 'primary danger' : 'primary'}
                disabled={mutation.isPending}
                onClick={() => mutation.mutate()}
              >
                {label}
              </button>
            )}
          </footer>
        </Dialog>
      )}
    </>
  );
}
