import * as sdk from '@a2a-js/sdk';
import type { RequestOptions, Transport } from '@a2a-js/sdk/client';
import { circuitBreaker, ConsecutiveBreaker, handleWhen, isBrokenCircuitError } from 'cockatiel';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../common/error-utils.js';
import { redactSecrets } from '../../infrastructure/outbound-http/credentials.js';
import {
  OutboundAuthProvider,
  TokenRejectedError,
} from '../../infrastructure/outbound-http/outbound-auth-provider.js';
import type { RequestAuth } from '../../infrastructure/outbound-http/request.js';
import { describeGrpcLoss } from '../../protocol/grpc-loss.js';
import { removeMarkers, unescapeJson } from '../../protocol/json-escape.js';
import { mapJsonStrings } from '../../protocol/map-json.js';
import { wrapBigIntData } from '../../protocol/sdk-converters.js';
import type { AgentKindContext } from '../agent-kind.js';
import type { ImportedCard } from './card-import/card-importer.js';
import { classifyRemoteError, RemoteAgentError } from './remote-agent-error.js';
import type { RemoteConfig } from './remote.config.js';
import { createTransport } from './transport.js';

const CIRCUIT_FAILURE_THRESHOLD = 5;
const CIRCUIT_OPEN_MS = 2000;
const IDEMPOTENT_REQUEST_ATTEMPTS = 3;
const IDEMPOTENT_RETRY_DELAY_MS = 250;

/** The headers and the signal that a task adds to each of its requests. */
export interface RemoteRequestOptions {
  headers: Record<string, string>;
  signal?: AbortSignal;
}

export type RemoteEvent = NonNullable<sdk.StreamResponse['payload']>;
export type RemoteEventStream = AsyncGenerator<RemoteEvent, void>;

type RemoteResult = RemoteEvent | sdk.Task;

type TransportCall<T> = (
  transport: Transport,
  options: RequestOptions,
) => AsyncIterable<T> | Promise<T>;

/** This process's client for one revision of a remote agent. It throws only `RemoteAgentError`. */
export class RemoteAgentClient {
  private readonly transport: Promise<Transport>;
  private readonly tenant: string;
  private authProvider?: OutboundAuthProvider;
  private authQuery: RequestAuth['query'];
  private readonly circuitBreaker = circuitBreaker(
    handleWhen((error) => error instanceof RemoteAgentError && error.isTransient),
    { breaker: new ConsecutiveBreaker(CIRCUIT_FAILURE_THRESHOLD), halfOpenAfter: CIRCUIT_OPEN_MS },
  );

  constructor(
    readonly config: RemoteConfig,
    readonly imported: ImportedCard,
    private readonly context: Pick<
      AgentKindContext,
      'outboundHttp' | 'maxTaskBytes' | 'getCredentials'
    >,
  ) {
    this.transport = createTransport(imported, {
      outboundHttp: context.outboundHttp,
      maxResponseBytes: context.maxTaskBytes,
      getAuthQuery: () => this.authQuery,
    });
    this.tenant = imported.interface.tenant ?? '';
  }

  /** While the circuit is open, rejects with a `not-sent` error and does not call `operation`. */
  withCircuitBreaker<T>(operation: () => Promise<T>): Promise<T> {
    return this.circuitBreaker.execute(operation).catch((error: unknown) => {
      throw isBrokenCircuitError(error)
        ? new RemoteAgentError('not-sent', 'it keeps failing, so the circuit breaker is open')
        : error;
    });
  }

  /** For an agent that does not stream, yields one event: its message, or its task once created. */
  sendMessage(request: sdk.SendMessageRequest, options: RemoteRequestOptions): RemoteEventStream {
    const { binding, protocolVersion } = this.imported.interface;
    if (binding === 'GRPC') assertNoGrpcLoss(sdk.SendMessageRequest.toJSON(request));
    if (protocolVersion === '0.3') wrapBigIntData(request.message);
    request.tenant = this.tenant;
    return this.invokeTransport(options, (transport, sdkOptions) => {
      if (this.imported.streaming)
        return unwrapEvents(transport.sendMessageStream(request, sdkOptions));
      return transport
        .sendMessage(request, sdkOptions)
        .then((value): RemoteEvent =>
          'messageId' in value ? { $case: 'message', value } : { $case: 'task', value },
        );
    });
  }

  subscribeToTask(id: string, options: RemoteRequestOptions): RemoteEventStream {
    return this.invokeTransport(options, (transport, sdkOptions) =>
      unwrapEvents(transport.resubscribeTask({ id, tenant: this.tenant }, sdkOptions)),
    );
  }

  getTask(id: string, options: RemoteRequestOptions): Promise<sdk.Task> {
    return this.withCircuitBreaker(() =>
      this.sendIdempotentRequest(options, (transport, sdkOptions) =>
        transport.getTask({ id, tenant: this.tenant }, sdkOptions),
      ),
    );
  }

  cancelTask(id: string, options: RemoteRequestOptions): Promise<sdk.Task> {
    return this.sendIdempotentRequest(options, (transport, sdkOptions) =>
      transport.cancelTask({ id, tenant: this.tenant, metadata: undefined }, sdkOptions),
    );
  }

  /** Removes the credentials from a text that the remote agent sent. */
  readonly redactCredentials = (text: string): string => this.authProvider?.redact(text) ?? text;

  /** Retries a `permanent` error, so that a single spurious one does not fail the task. */
  private async sendIdempotentRequest<T extends RemoteResult>(
    options: RemoteRequestOptions,
    call: TransportCall<T>,
  ): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await readFirstResult(this.invokeTransport(options, call));
      } catch (error) {
        const isPermanent = error instanceof RemoteAgentError && error.kind === 'permanent';
        if (!isPermanent || attempt === IDEMPOTENT_REQUEST_ATTEMPTS) throw error;
        await sleep(IDEMPOTENT_RETRY_DELAY_MS);
      }
    }
  }

  /**
   * Applies `requestTimeoutMs` to the wait for each result. If the access token is rejected before
   * the first result, retries once with a new token.
   */
  private async *invokeTransport<T extends RemoteResult>(
    options: RemoteRequestOptions,
    call: TransportCall<T>,
    canRefreshToken = true,
  ): AsyncGenerator<T, void> {
    const { requestTimeoutMs } = this.config;
    const [authProvider, serviceParameters] = await this.prepareAuth(options);
    const abortController = new AbortController();
    const { signal } = abortController;
    const abortRequest = () => abortController.abort();
    const idleTimer = setTimeout(abortRequest, requestTimeoutMs);
    options.signal?.addEventListener('abort', abortRequest);
    try {
      const result = call(await this.transport, { serviceParameters, signal });
      for await (const value of result instanceof Promise ? [result] : result) {
        canRefreshToken = false;
        yield this.importResult(value, authProvider);
        idleTimer.refresh();
      }
    } catch (error) {
      if (signal.aborted) {
        const message = `no response within requestTimeoutMs (${requestTimeoutMs} ms)`;
        throw new RemoteAgentError('outcome-unknown', message);
      }
      const kind = classifyRemoteError(error);
      if (kind === 'unauthorized' && canRefreshToken && authProvider.invalidateToken())
        return yield* this.invokeTransport(options, call, false);
      const message = authProvider.redact(removeMarkers(getErrorMessage(error)));
      throw new RemoteAgentError(kind, message.slice(0, 1000));
    } finally {
      clearTimeout(idleTimer);
      options.signal?.removeEventListener('abort', abortRequest);
    }
  }

  /** Returns `result` with exact values and without the credentials, which an agent may echo. */
  private importResult<T extends RemoteResult>(
    result: T,
    { resultSecrets }: OutboundAuthProvider,
  ): T {
    if (this.imported.interface.binding === 'GRPC') assertNoGrpcLoss(toWireJson(result));
    const exactResult = unescapeJson(result);
    if (resultSecrets.length === 0) return exactResult;
    return mapJsonStrings(exactResult, (text) => redactSecrets(text, resultSecrets));
  }

  /** Returns the provider for the current credentials, and all headers of the request. */
  private async prepareAuth(
    options: RemoteRequestOptions,
  ): Promise<[OutboundAuthProvider, Record<string, string>]> {
    const credentials = await this.context.getCredentials().catch((error: unknown) => {
      throw new RemoteAgentError('not-sent', getErrorMessage(error));
    });
    if (!this.authProvider || this.authProvider.credentials !== credentials) {
      this.authProvider = new OutboundAuthProvider(
        this.context.outboundHttp,
        credentials,
        this.imported.security.keyPlace,
      );
    }
    const { authProvider } = this;
    const auth = await authProvider.getRequestAuth().catch((error: unknown) => {
      throw new RemoteAgentError(
        error instanceof TokenRejectedError ? 'permanent' : 'not-sent',
        authProvider.redact(getErrorMessage(error)),
      );
    });
    this.authQuery = auth?.query;
    const { protocolVersion } = this.imported.interface;
    return [authProvider, { 'A2A-Version': protocolVersion, ...options.headers, ...auth?.headers }];
  }
}

function assertNoGrpcLoss(wireJson: unknown): void {
  const loss = describeGrpcLoss(wireJson);
  if (loss) throw new RemoteAgentError('permanent', loss);
}

function toWireJson(result: RemoteResult): unknown {
  return sdk.StreamResponse.toJSON({
    payload: '$case' in result ? result : { $case: 'task', value: result },
  });
}

async function* unwrapEvents(responses: AsyncIterable<sdk.StreamResponse>): RemoteEventStream {
  for await (const { payload } of responses) {
    if (!payload) throw new Error('it sent an event that is not A2A');
    yield payload;
  }
}

async function readFirstResult<T>(results: AsyncIterable<T>): Promise<T> {
  for await (const result of results) return result;
  throw new RemoteAgentError('outcome-unknown', 'it sent no response');
}
