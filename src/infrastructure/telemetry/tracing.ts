import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { StartupError } from '../../common/errors.js';
import { VERSION } from '../config/version.js';

const TRACEPARENT_PATTERN = /^00-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}$/;

/** It is `undefined` while tracing is disabled. */
let activeSdk: { shutdown(): Promise<void> } | undefined;

/**
 * Starts exporting spans if the standard OpenTelemetry variables enable it. Otherwise the SDK is
 * not loaded, because context propagation slows every promise in the process.
 *
 * @throws StartupError if the exporter or its protocol is not supported.
 */
export async function startTracing(env: NodeJS.ProcessEnv): Promise<void> {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporter = env.OTEL_TRACES_EXPORTER || (endpoint ? 'otlp' : 'none');
  if (exporter === 'none' || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return;
  const protocol =
    env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf';
  if (exporter !== 'otlp') throw new StartupError('OTEL_TRACES_EXPORTER must be otlp or none');
  if (protocol !== 'http/protobuf' && protocol !== 'http/json') {
    throw new StartupError('OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json');
  }

  // The SDK reads the standard variables: the exporter's, the sampler's and the span limits.
  const { NodeSDK } = await import('@opentelemetry/sdk-node');
  const { envDetector, resourceFromAttributes } = await import('@opentelemetry/resources');
  const sdk = new NodeSDK({
    resource: resourceFromAttributes({ 'service.name': 'baton', 'service.version': VERSION }),
    resourceDetectors: [envDetector],
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  activeSdk = sdk;
}

/** Flushes the buffered spans. It does not throw if the collector is unavailable. */
export async function stopTracing(): Promise<void> {
  await activeSdk?.shutdown().catch(() => {});
}

interface SpanOptions {
  kind: keyof typeof SpanKind;
  attributes: Attributes;
  /** A `traceparent`, or null for a new trace. Default: the active span. */
  parent?: string | null;
}

/**
 * Runs `operation` in a new span. Only the name of a thrown error is recorded, because its message
 * may contain user input.
 *
 * @param operation Receives `undefined` while tracing is disabled.
 */
export function withSpan<T>(
  name: string,
  { kind, attributes, parent }: SpanOptions,
  operation: (span?: Span) => Promise<T>,
): Promise<T> {
  if (!activeSdk) return operation();
  const parentContext =
    parent === undefined
      ? context.active()
      : propagation.extract(ROOT_CONTEXT, { traceparent: parent });
  const options = { kind: SpanKind[kind], attributes };
  return trace.getTracer('baton').startActiveSpan(name, options, parentContext, async (span) => {
    try {
      return await operation(span);
    } catch (error) {
      markSpanFailed(span, error instanceof Error ? error.name : 'Error');
      throw error;
    } finally {
      span.end();
    }
  });
}

export function markSpanFailed(span: Span | undefined, errorType: string): void {
  span?.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', errorType);
}

/** Returns the headers that propagate the active span. They are empty while tracing is disabled. */
export function getTraceHeaders(): { traceparent?: string } {
  const headers = {};
  if (activeSdk) propagation.inject(context.active(), headers);
  return headers;
}

/** @returns `header` if it is a valid W3C `traceparent`, and otherwise `undefined`. */
export function parseTraceparent(header: unknown): string | undefined {
  return typeof header === 'string' && TRACEPARENT_PATTERN.test(header) ? header : undefined;
}

export function getTraceId(traceparent: string | undefined): string | undefined {
  return traceparent && TRACEPARENT_PATTERN.exec(traceparent)?.[1];
}
