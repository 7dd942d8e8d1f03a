import { OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import type { Job } from 'bullmq';
import { ValidationError } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { logQueueError } from '../infrastructure/queue/queue-errors.js';
import {
  AGENT_CHECK_QUEUE,
  type AgentCheckRequest,
  type AgentCheckResult,
  AgentCheckService,
} from './agent-check.service.js';

/** Loads an agent on behalf of an `api` node. The job payload is an `AgentCheckRequest`. */
@Processor(AGENT_CHECK_QUEUE, { concurrency: 8, runRetryDelay: 500 })
export class AgentCheckProcessor extends WorkerHost {
  constructor(private readonly agentCheck: AgentCheckService) {
    super();
  }

  async process(job: Job<string>): Promise<AgentCheckResult> {
    try {
      const { code, ...revision } = parseJson(job.data) as AgentCheckRequest;
      return (await this.agentCheck.checkRevision(revision, code)) ?? {};
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      return { refusal: { message: error.message, violations: error.violations } };
    }
  }

  @OnWorkerEvent('error')
  onError(error: Error): void {
    logQueueError(error);
  }
}
