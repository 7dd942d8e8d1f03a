import { Controller, Get, Header } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { collectDefaultMetrics } from 'prom-client';
import { withTimeout } from '../common/timeout.js';
import { Allow } from '../infrastructure/http/allow.decorator.js';
import { metrics, metricsRegistry } from '../infrastructure/telemetry/metrics.js';
import { NodeHeartbeatService } from './node-heartbeat.service.js';

const TASK_COUNTS_TIMEOUT_MS = 2000;

@Controller('metrics')
@Allow('operators')
@ApiExcludeController()
export class MetricsController {
  constructor(private readonly nodeHeartbeat: NodeHeartbeatService) {
    collectDefaultMetrics({
      register: metricsRegistry,
      prefix: 'baton_',
      eventLoopMonitoringPrecision: 100,
    });
  }

  /** Metrics matter most in an outage. Without the database, only the task counts are NaN. */
  @Get()
  @Header('Content-Type', metricsRegistry.contentType)
  async getMetrics(): Promise<string> {
    const counting = this.nodeHeartbeat.countActiveTasks().catch(() => undefined);
    const taskCounts = await withTimeout(counting, TASK_COUNTS_TIMEOUT_MS, () => undefined);
    metrics.queued.set(taskCounts?.queued ?? NaN);
    metrics.running.set(taskCounts?.running ?? NaN);
    metrics.slots.set(this.nodeHeartbeat.slotCount);
    metrics.runs.set(this.nodeHeartbeat.runCount);
    return metricsRegistry.metrics();
  }
}
