import { Injectable } from '@nestjs/common';
import { hash } from 'node:crypto';
import type { SendRequest } from '../../messaging/messaging.service.js';
import { SendResponseService } from '../../messaging/send-response.service.js';
import type { InlineWebhook } from '../../messaging/submission.js';
import type { TaskStream } from '../../messaging/task-stream.js';
import type { SendResult } from '../../protocol/types.js';
import type { A2aRequestContext } from './a2a-context.js';
import type { InlinePushConfig, Params } from './params.dto.js';
import { assertPushSupported } from './push-operations.service.js';

/** Translates the two A2A operations that send a message. */
@Injectable()
export class MessageOperationsService {
  constructor(private readonly responses: SendResponseService) {}

  sendMessage(context: A2aRequestContext, params: Params<'sendMessage'>): Promise<SendResult> {
    const { configuration = {} } = params;
    const request = toSendRequest(context, params);
    return this.responses.sendForResult(
      context,
      request,
      !configuration.returnImmediately,
      configuration,
    );
  }

  sendStreamingMessage(
    context: A2aRequestContext,
    params: Params<'sendMessage'>,
  ): Promise<TaskStream> {
    const request = toSendRequest(context, params);
    return this.responses.sendForStream(context, request, params.configuration ?? {});
  }
}

function toSendRequest(
  context: A2aRequestContext,
  { message, metadata, configuration = {} }: Params<'sendMessage'>,
): SendRequest {
  const { version, extensions } = context;
  const { acceptedOutputModes, taskPushNotificationConfig: pushConfig } = configuration;
  const webhook = pushConfig && toInlineWebhook(context, pushConfig);
  return { message, version, metadata, acceptedOutputModes, extensions, webhook };
}

function toInlineWebhook(context: A2aRequestContext, config: InlinePushConfig): InlineWebhook {
  assertPushSupported(context);
  return {
    target: config,
    urlField: 'configuration.taskPushNotificationConfig.url',
    // Clients repeat their config with every message, so a default id must be deterministic.
    getConfigId: (task) =>
      config.id ?? (context.version === '0.3' ? task.id : hash('sha256', config.url).slice(0, 32)),
  };
}
