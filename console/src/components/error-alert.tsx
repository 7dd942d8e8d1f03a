interface ErrorAlertProps {
  /** Nothing is rendered without an error. */
  error: Error | null | undefined;
  onRetry?: () => unknown;
}

export function ErrorAlert({ error, onRetry }: ErrorAlertProps) {
  if (!error) return null;
  return (
    <div className="error-alert" role="alert">
      <span>{error.message}</span>
      {onRetry && <button onClick={() => onRetry()}>Try again</button>}
    </div>
  );
}
