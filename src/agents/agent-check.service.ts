import { InjectQueue } from '@nestjs/bullmq';
import { Injectable } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModuleCode } from '../agent-kinds/module/module-code.js';
import { readModuleCode } from '../agent-kinds/module/read-module-code.js';
import { type FieldViolation, ValidationError } from '../common/errors.js';
import { withTimeout } from '../common/timeout.js';
import { Settings } from '../infrastructure/config/settings.js';
import { logQueueError } from '../infrastructure/queue/queue-errors.js';
import type { AgentDefinition } from './agent-definition.js';
import { AgentLoaderService } from './agent-loader.service.js';
import type { NewRevision } from './revision.js';

export const AGENT_CHECK_QUEUE = 'agent-checks';

export type AgentCheckRequest = NewRevision & { code?: ModuleCode };

/** The result of a check job. Nodes of different releases exchange it, so its fields are fixed. */
export interface AgentCheckResult {
  /** The validation error that loading threw. Absent if the agent loaded. */
  refusal?: { message: string; violations: FieldViolation[] };
  /** The code that loaded, for a module agent. A worker of the first release omits it. */
  code?: ModuleCode;
}

/** If no worker starts the job within this time, none is assumed to be running. */
const START_TIMEOUT_MS = 1000;
const RESULT_TIMEOUT_MS = 12_000;
const POLL_INTERVAL_MS = 25;
const JOB_RETENTION_SECONDS = 60;

/** Checks at registration that an agent loads. */
@Injectable()
export class AgentCheckService {
  constructor(
    @InjectQueue(AGENT_CHECK_QUEUE) private readonly queue: Queue<string, AgentCheckResult>,
    private readonly agentLoader: AgentLoaderService,
    private readonly settings: Settings,
  ) {
    queue.on('error', logQueueError);
  }

  /**
   * Reads the code of a module agent from this node's files.
   *
   * @returns `undefined` for another kind, and if this node does not have the module.
   * @throws ValidationError if the code is invalid.
   */
  async readLocalCode({ kind, config }: AgentDefinition): Promise<ModuleCode | undefined> {
    if (kind !== 'module' || !this.hasAgentFiles) return undefined;
    return readModuleCode(config.module, this.settings.agentsDirectory);
  }

  /**
   * If no worker responds to an `api` node, only the configuration is validated.
   *
   * @returns The code of a module agent.
   * @throws ValidationError if the agent does not load.
   */
  async assertLoadable(revision: NewRevision): Promise<ModuleCode | undefined> {
    const { kind, config } = revision.definition;
    const localCode = await this.readLocalCode(revision.definition);
    const result = await this.checkRevision(revision, localCode);
    if (result) return result.code ?? localCode;
    const code =
      localCode ??
      (kind === 'module'
        ? await readModuleCode(config.module, this.settings.agentsDirectory)
        : undefined);
    await this.agentLoader.validateConfig(revision, code);
    return code;
  }

  /**
   * Loads a revision. An `api` node runs no agent code, so it delegates that to a worker.
   *
   * @param code If omitted, the node that loads a module agent reads its own files.
   * @returns `undefined` if no worker responds.
   * @throws ValidationError if the agent does not load.
   */
  async checkRevision(
    revision: NewRevision,
    code?: ModuleCode,
  ): Promise<AgentCheckResult | undefined> {
    if (this.settings.env.BATON_ROLE !== 'api') {
      code ??= await this.readLocalCode(revision.definition);
      await this.agentLoader.assertLoadable(revision, code);
      return { code };
    }
    const result = await withTimeout(
      this.runCheckJob({ ...revision, code }),
      RESULT_TIMEOUT_MS,
      () => undefined,
    );
    if (result?.refusal)
      throw new ValidationError(result.refusal.message, result.refusal.violations);
    return result;
  }

  /** The default directory of an `api` node holds the examples, which are not its workers' files. */
  private get hasAgentFiles(): boolean {
    const { BATON_ROLE, BATON_AGENTS_DIR } = this.settings.env;
    return BATON_ROLE !== 'api' || BATON_AGENTS_DIR !== undefined;
  }

  /** @returns `undefined` if the job failed, timed out or was not started by any worker. */
  private async runCheckJob(revision: AgentCheckRequest): Promise<AgentCheckResult | undefined> {
    const retention = { age: JOB_RETENTION_SECONDS };
    const options = { jobId: revision.id, removeOnComplete: retention, removeOnFail: retention };
    const { timestamp } = await this.queue.add('check', JSON.stringify(revision), options);
    while (Date.now() < timestamp + RESULT_TIMEOUT_MS) {
      await sleep(POLL_INTERVAL_MS);
      const job = await this.queue.getJob(revision.id);
      if (!job || job.finishedOn) return job?.returnvalue ?? undefined;
      const isUnclaimed = !job.processedOn && Date.now() > timestamp + START_TIMEOUT_MS;
      if (isUnclaimed && (await this.queue.remove(revision.id))) return undefined;
    }
    return undefined;
  }
}
