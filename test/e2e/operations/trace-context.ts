export const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';
export const CALLER_SPAN_ID = '00f067aa0ba902b7';

/** The W3C Trace Context header of a caller whose span is sampled. */
export const TRACE_HEADERS = { traceparent: `00-${TRACE_ID}-${CALLER_SPAN_ID}-01` };
