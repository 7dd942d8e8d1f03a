import { Component, type ReactNode } from 'react';
import { ErrorAlert } from './error-alert';

interface ErrorBoundaryState {
  error?: Error;
}

/** Keeps a rendering error, such as one from malformed agent metadata, from unmounting the page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, ErrorBoundaryState> {
  override state: ErrorBoundaryState = {};

  static getDerivedStateFromError(): ErrorBoundaryState {
    return { error: new Error('This section cannot be displayed.') };
  }

  override render() {
    return this.state.error ? <ErrorAlert error={this.state.error} /> : this.props.children;
  }
}
