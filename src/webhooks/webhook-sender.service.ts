import { Injectable } from '@nestjs/common';
import { createHmac } from 'node:crypto';
import { getErrorMessage } from '../common/error-utils.js';
import { Settings } from '../infrastructure/config/settings.js';
import { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { metrics } from '../infrastructure/telemetry/metrics.js';
import { getTraceHeaders, markSpanFailed, withSpan } from '../infrastructure/telemetry/tracing.js';
import { ANONYMOUS_OWNER } from '../tasks/stored-task.js';
import type { ClaimedWebhook, DeliveryAttempt } from './claimed-webhook.js';
import type { WebhookPayload } from './webhook-payload.js';
import { getTargetAssociatedData, type WebhookTarget } from './webhook-target.js';

const MAX_RESPONSE_BYTES = 64 * 1024;

/** Signs and posts one push notification. */
@Injectable()
export class WebhookSenderService {
  constructor(
    private readonly outboundHttp: OutboundHttpService,
    private readonly encryption: EncryptionService,
    private readonly settings: Settings,
  ) {}

  /**
   * Each client has its own key, so that no receiver can forge another client's notifications.
   *
   * @param taskId Used only for the anonymous owner, whose tasks each have their own key.
   */
  deriveSigningKey(owner: string, taskId = ''): Buffer {
    return this.encryption.deriveKey(
      owner === ANONYMOUS_OWNER ? `task webhooks ${taskId}` : `webhooks ${owner}`,
    );
  }

  /** Never rejects: a failure is returned as an attempt with an `error`. */
  sendPayload(
    webhook: ClaimedWebhook,
    seq: number,
    payload: WebhookPayload,
  ): Promise<DeliveryAttempt> {
    const attributes = {
      'baton.task.id': webhook.taskId,
      'baton.event': seq,
      'server.address': webhook.origin,
    };
    return withSpan(
      'webhook',
      { kind: 'CLIENT', attributes, parent: webhook.traceparent },
      async (span) => {
        const attempt = await this.postPayload(webhook, seq, payload);
        const isDelivered = attempt.error === undefined;
        metrics.deliveries.inc({ outcome: isDelivered ? 'delivered' : 'failed' });
        if (!isDelivered) markSpanFailed(span, String(attempt.status ?? 'Unreachable'));
        return attempt;
      },
    );
  }

  private async postPayload(
    webhook: ClaimedWebhook,
    seq: number,
    payload: WebhookPayload,
  ): Promise<DeliveryAttempt> {
    const timeoutMs = this.settings.env.BATON_WEBHOOK_TIMEOUT_MS;
    const abortController = new AbortController();
    const timer = setTimeout(() => {
      const message = `No response within ${timeoutMs} ms (BATON_WEBHOOK_TIMEOUT_MS)`;
      abortController.abort(new Error(message));
    }, timeoutMs);
    try {
      const associatedData = getTargetAssociatedData(webhook.taskId);
      const target = this.encryption.decrypt(webhook.target, associatedData) as WebhookTarget;
      const response = await this.outboundHttp.request(new URL(target.url), {
        method: 'POST',
        headers: this.buildHeaders(webhook, seq, payload, target),
        body: payload.body,
        signal: abortController.signal,
      });
      // The status alone decides the outcome. A long or slow body only closes the connection.
      await response.body.dump({ limit: MAX_RESPONSE_BYTES }).catch(() => {});
      const status = response.statusCode;
      if (status < 300) return { seq, status };
      const retryAfter = response.headers['retry-after']?.toString();
      return { seq, status, error: `HTTP ${status}`, retryAfter };
    } catch (error) {
      // PostgreSQL cannot store NUL in a text column.
      return { seq, error: getErrorMessage(error).replaceAll('\0', '') };
    } finally {
      clearTimeout(timer);
    }
  }

  /** The `webhook-` headers follow the Standard Webhooks specification. */
  private buildHeaders(
    webhook: ClaimedWebhook,
    seq: number,
    payload: WebhookPayload,
    target: WebhookTarget,
  ) {
    const { scheme, credentials } = target.authentication ?? {};
    const messageId = `${webhook.id}_${seq}`;
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', this.deriveSigningKey(webhook.owner, webhook.taskId))
      .update(`${messageId}.${timestamp}.${payload.body}`)
      .digest('base64');
    return {
      'Content-Type': payload.contentType,
      'User-Agent': 'Baton',
      Authorization: credentials && `${scheme} ${credentials}`,
      'X-A2A-Notification-Token': target.token,
      'webhook-id': messageId,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${signature}`,
      traceparent: getTraceHeaders().traceparent,
    };
  }
}
